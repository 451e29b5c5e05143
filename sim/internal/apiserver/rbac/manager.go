package rbac

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// Manager finds the manager's ServiceAccount in docs, and the objects to store.
func Manager(docs []manifest.Document) (serviceAccount types.NamespacedName, objects []map[string]any, err error) {
	return serviceAccount, nil, input.Errorf("RBAC manifests cannot be read yet")
}
