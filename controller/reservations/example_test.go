package reservations_test

import (
	"log"

	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/reservations"
)

func ExampleSetupWithManager() {
	var mgr manager.Manager // made with config.Scheme
	if err := reservations.SetupWithManager(mgr, reservations.DefaultSettings(), clock.New()); err != nil {
		log.Fatal(err)
	}
}
