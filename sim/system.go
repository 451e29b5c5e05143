package sim

import (
	"context"
	"io/fs"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// System is a controller, with the manifests and services that it needs. Name and Setup
// are required, except for a scenario with `programs`, for which the zero System will do.
type System struct {
	// Name is what a scenario's `system` key says.
	Name string
	// Scheme is the manager's scheme. Nil means client-go's kinds.
	Scheme *runtime.Scheme
	// CRDs holds YAML files; every CustomResourceDefinition in them is installed.
	CRDs fs.FS
	// RBAC holds YAML files such as kubebuilder's config/rbac. Only the roles
	// that are bound to the manager's ServiceAccount count. Nil allows everything.
	RBAC fs.FS
	// Webhooks holds YAML files such as kubebuilder's config/webhook. The
	// webhook configurations in them lead to the handlers that Setup registers
	// on the manager's webhook server.
	Webhooks fs.FS
	// Scenarios holds the scenario files that the command line runs by name.
	Scenarios fs.FS
	// Services makes the models of the outside world: new for each run, and
	// kept over a restart of the manager.
	Services map[string]func() Service
	// Measures makes measures that scenarios may use by name; new for each run.
	Measures map[string]func() Measure

	// Init runs once in a process, before the first run: the place for
	// MustRegister and the like.
	Init func() error
	// Options may change the manager's options and its client's configuration:
	// cache selectors, leader election, QPS. It runs before each Setup.
	Options func(*manager.Options, *rest.Config, *Env) error
	// Setup runs at each start and restart, and calls the controller's own
	// SetupWithManager. The context ends when that manager does.
	Setup func(ctx context.Context, mgr manager.Manager, env *Env) error
}
