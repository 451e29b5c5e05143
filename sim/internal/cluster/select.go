package cluster

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// Select names the objects that a selector picks, in the order of List.
func (c *Cluster) Select(gr schema.GroupResource, namespace string, selector labels.Selector) (names []types.NamespacedName) {
	if simulated, is := c.server.(*apiserver.Server); is && shortcut.On() {
		return simulated.Select(gr, namespace, selector)
	}
	for _, object := range c.List(gr, namespace) {
		if u := (&unstructured.Unstructured{Object: object}); selector.Matches(labels.Set(u.GetLabels())) {
			names = append(names, types.NamespacedName{Namespace: u.GetNamespace(), Name: u.GetName()})
		}
	}
	return names
}
