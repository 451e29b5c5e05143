// Gallery is ctrlsim's command line around ten small controllers. Each has a
// flaw of a shape that operator authors have reported, and a mended form.
package main

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/sim"
)

var (
	//go:embed config/crd.yaml
	crds embed.FS
	//go:embed config/rbac.yaml
	rbac embed.FS
	//go:embed scenarios
	scenarios embed.FS
)

// controllers holds each case's set-up, by the name of its scenario.
var controllers = map[string]func(mgr ctrl.Manager, env *sim.Env, flawed bool) error{
	"stale-cache-surplus":    setUpReplicator,
	"hot-loop-at-scale":      setUpStamper,
	"status-defeats-backoff": setUpReporter,
	"slow-recovery":          setUpRegistrar,
	"crash-between-writes":   setUpResizer,
	"finalizer-vs-namespace": setUpCleaner,
	"two-owners":             setUpDeployer,
	"blocked-worker":         setUpWaiter,
	"missing-verb":           setUpSecretReader,
	"two-budgets":            setUpDrainer,
}

func system() sim.System {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	addWidget(scheme)
	return sim.System{Name: "gallery", Scheme: scheme, CRDs: crds, RBAC: rbac, Scenarios: scenarios, Setup: setUp}
}

func setUp(_ context.Context, mgr ctrl.Manager, env *sim.Env) error {
	var config struct {
		Case   string `json:"case"`
		Flawed bool   `json:"flawed"`
	}
	if err := env.Config(&config); err != nil {
		return err
	}
	setUpCase, ok := controllers[config.Case]
	if !ok {
		return fmt.Errorf("%w: config.case is %q, and must be one of %q", sim.ErrBadInput, config.Case, slices.Sorted(maps.Keys(controllers)))
	}
	return setUpCase(mgr, env, config.Flawed)
}

func main() { app.Main(system()) }
