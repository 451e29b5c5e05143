package render

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// InNamespace gives the namespace to those of the objects that name none, whether their kind has one or not.
// What is malformed stays as it is, for the loader to refuse.
func InNamespace(objects []*yamldoc.Node, namespace string) []*yamldoc.Node {
	placed := slices.Clone(objects)
	for i, n := range objects {
		if n.Get("metadata") != nil && text(n, "metadata", "namespace") == "" {
			placed[i] = with(n, namespace, "metadata", "namespace")
		}
	}
	return placed
}
