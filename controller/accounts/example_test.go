package accounts_test

import (
	"log"
	"math/rand/v2"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/benbjohnson/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
)

func ExampleSetupWithManager() {
	var mgr manager.Manager // made with config.Scheme
	var cloud aws.Config    // with the credentials of the organization's management account
	organizations := accounts.NewOrganizations(cloud, rand.Float64)
	if err := accounts.SetupWithManager(mgr, accounts.DefaultSettings(), clock.New(), organizations); err != nil {
		log.Fatal(err)
	}
}
