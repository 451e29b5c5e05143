package validation_test

import (
	"log"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/validation"
)

func ExampleSetupWithManager() {
	var mgr manager.Manager               // made with config.Scheme
	var credential azcore.TokenCredential // such as one from azidentity
	if err := validation.SetupWithManager(mgr, validation.DefaultSettings(), clock.New(), credential, nil); err != nil {
		log.Fatal(err)
	}
}
