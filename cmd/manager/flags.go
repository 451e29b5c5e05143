package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
)

// invocation is what the command line asks for.
type invocation struct {
	config      config
	configFile  string
	printConfig bool
}

// parse reads the flags and the file that they name. For --help it writes to
// usage and returns flag.ErrHelp.
func parse(args []string, usage io.Writer) (*invocation, error) {
	inv := &invocation{config: defaultConfig()}
	flags := inv.flags()
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(usage, "manager runs ctrlsim's reference controller. A flag wins over the configuration file.")
		flags.SetOutput(usage)
		flags.PrintDefaults()
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w (see --help)", err)
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q (see --help)", flags.Arg(0))
	}
	if inv.configFile != "" {
		if err := inv.config.readFile(inv.configFile); err != nil {
			return nil, err
		}
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
	}
	return inv, inv.config.validate()
}

func (inv *invocation) flags() *flag.FlagSet {
	c := &inv.config
	f := flag.NewFlagSet("manager", flag.ContinueOnError)
	f.SetOutput(io.Discard)
	clientconfig.RegisterFlags(f)
	f.StringVar(&inv.configFile, "config", "", "read settings from this YAML `file`")
	f.BoolVar(&inv.printConfig, "print-config", false, "print every setting, as flags and file leave it, and exit")
	f.Func("systems", "run only these `systems` (default "+strings.Join(systemNames(), ",")+")", func(list string) error {
		c.Systems = strings.Fields(strings.ReplaceAll(list, ",", " "))
		return nil
	})
	f.StringVar(&c.MetricsAddress, "metrics-bind-address", c.MetricsAddress, "serve /metrics at this `address`; 0 is off")
	f.StringVar(&c.ProbeAddress, "health-probe-bind-address", c.ProbeAddress, "serve /healthz and /readyz at this `address`; 0 is off")
	f.TextVar(&c.LogLevel, "log-level", c.LogLevel, "log from this `level` up: debug, info or error")
	f.BoolVar(&c.LeaderElection.Enabled, "leader-elect", c.LeaderElection.Enabled, "reconcile only while holding the Lease")
	f.StringVar(&c.LeaderElection.Namespace, "leader-election-namespace", c.LeaderElection.Namespace, "keep the Lease in this `namespace`")
	f.StringVar(&c.AWS.Region, "aws-region", "", "choose the AWS partition by this `region` (default $AWS_REGION, or us-east-1)")
	f.StringVar(&c.AWS.Endpoint, "aws-endpoint", "", "reach AWS Organizations at this `URL`")
	f.BoolVar(&c.AWS.StaticCredentials, "aws-static-credentials", false, "use $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY, and look nowhere else")
	f.StringVar(&c.Validation.Endpoint, "azure-endpoint", c.Validation.Endpoint, "reach Azure Resource Manager at this `URL`")
	f.BoolVar(&c.Azure.StaticCredentials, "azure-static-credentials", false, "use the bearer token in $AZURE_ACCESS_TOKEN, and look nowhere else")
	return f
}
