// The guestbook operator is the example of ctrlsim's tutorial and how-to guides.
package main

import (
	"errors"
	"flag"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	webappv1 "example.com/guestbook/api/v1"
	"example.com/guestbook/internal/controller"
	webhookv1 "example.com/guestbook/internal/webhook/v1"
)

func main() {
	ctrl.SetLogger(klog.Background())
	if err := run(); err != nil {
		ctrl.Log.Error(err, "the manager failed")
		os.Exit(1)
	}
}

func run() error {
	reconciler := &controller.GuestbookReconciler{}
	elect := flag.Bool("leader-elect", false, "Run one manager at a time.")
	flag.DurationVar(&reconciler.Resync, "resync", 5*time.Minute, "How often to check each page.")
	flag.IntVar(&reconciler.Workers, "workers", 1, "How many Guestbooks to reconcile at a time.")
	flag.StringVar(&reconciler.CDN, "cdn-url", "", "The API of a CDN to publish each page to.")
	flag.Parse()

	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), webappv1.AddToScheme(scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme: scheme, LeaderElection: *elect, LeaderElectionID: "guestbook", HealthProbeBindAddress: ":8081",
	})
	if err != nil {
		return err
	}
	reconciler.Client = mgr.GetClient()
	if err := errors.Join(
		reconciler.SetupWithManager(mgr),
		webhookv1.SetupGuestbookWebhookWithManager(mgr),
		mgr.AddHealthzCheck("healthz", healthz.Ping),
	); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
