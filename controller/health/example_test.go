package health_test

import (
	"log"

	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/health"
)

func ExampleSetupWithManager() {
	var mgr manager.Manager // made with config.Scheme, and with options.Cache over the settings' Scopes
	if err := health.SetupWithManager(mgr, health.DefaultSettings(), clock.New()); err != nil {
		log.Fatal(err)
	}
}
