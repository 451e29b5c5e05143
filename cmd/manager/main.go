// Command manager runs the reference controller in a cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/yaml"
)

// The exit codes, beside 0 for a clean shutdown.
const (
	exitFailed   = 1
	exitBadInput = 2
)

func main() { os.Exit(run(ctrl.SetupSignalHandler(), os.Args[1:], os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	inv, err := parse(args, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		fmt.Fprintln(stderr, "manager:", err)
		return exitBadInput
	}
	if inv.printConfig {
		text, err := yaml.Marshal(inv.config)
		if err == nil {
			_, err = stdout.Write(text)
		}
		if err != nil {
			fmt.Fprintln(stderr, "manager:", err)
			return exitFailed
		}
		return 0
	}

	log := logr.FromSlogHandler(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: inv.config.LogLevel}))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	if err := serve(ctx, inv.config); err != nil {
		log.Error(err, "The manager has failed")
		if errors.Is(err, errGovCloud) {
			return exitBadInput
		}
		return exitFailed
	}
	log.Info("The manager has shut down")
	return 0
}
