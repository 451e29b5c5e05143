// Package config holds the manifests that deploy the reference controller, and
// hands each system's share of them to its scenarios.
package config

import (
	"embed"
	"io/fs"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

//go:embed crd rbac
var manifests embed.FS

// resources lists the custom resources of each system.
var resources = map[string][]string{
	"accounts":     {"accountclaims", "accountpools", "accounts"},
	"autoscaler":   {"autoscalers"},
	"health":       {"operatorstatuses"},
	"reservations": {"hypervisors", "reservations"},
	"validation":   {"hostedclusters", "nodepools"},
}

// Scheme returns a new scheme with the built-in kinds and the controller's own.
func Scheme() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(s))
	utilruntime.Must(v1alpha1.AddToScheme(s))
	return s
}

// CRDs returns the CustomResourceDefinitions of one system. It panics if there
// is no such system.
func CRDs(system string) fs.FS {
	var patterns []string
	for _, resource := range resources[system] {
		patterns = append(patterns, "crd/ctrlsim.dev_"+resource+".yaml")
	}
	if patterns == nil {
		panic("config: there is no system " + system)
	}
	return matching(patterns...)
}

// RBAC returns the manager's ServiceAccount with the roles of one system alone,
// so that a scenario shows them to be enough. It panics if there is no such system.
func RBAC(system string) fs.FS {
	return matching("rbac/manager/*.yaml", "rbac/"+system+"/*.yaml")
}

func matching(patterns ...string) fs.FS {
	files := fstest.MapFS{}
	for _, pattern := range patterns {
		names, err := fs.Glob(manifests, pattern)
		if err != nil || len(names) == 0 {
			panic("config: no manifest matches " + pattern)
		}
		for _, name := range names {
			data, err := manifests.ReadFile(name)
			utilruntime.Must(err)
			files[name] = &fstest.MapFile{Data: data}
		}
	}
	return files
}
