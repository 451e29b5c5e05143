package autoscaler_test

import (
	"log"

	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/autoscaler"
)

func ExampleSetupWithManager() {
	var mgr manager.Manager // made with config.Scheme, and with options.Cache over the settings' Scopes
	if err := autoscaler.SetupWithManager(mgr, autoscaler.DefaultSettings(), clock.New()); err != nil {
		log.Fatal(err)
	}
}
