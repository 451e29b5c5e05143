package scenario

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Supplied is Endpoints or EndpointSlices that the timeline or a reaction applies, and that
// no actor must therefore make. Namespace and Service are empty where they are computed.
type Supplied struct{ Kind, Namespace, Service string }

// noteSupplied looks at an object that is applied.
func (r *Reader) noteSupplied(k *catalog.Kind, metadata *Node) {
	service := metadata.Get("name")
	switch {
	case r.running || k.CRD != nil:
		return
	case k.Kind == "EndpointSlice":
		if service = metadata.Get("labels"); Known(service) {
			service = service.Get(discoveryv1.LabelServiceName)
		}
	case k.Kind != "Endpoints":
		return
	}
	if service == nil {
		return
	}
	written := func(n *Node) string {
		if !Known(n) || n.Computed {
			return ""
		}
		return n.Text
	}
	s := Supplied{Kind: k.Kind, Namespace: metav1.NamespaceDefault, Service: written(service)}
	if namespace := metadata.Get("namespace"); namespace != nil {
		s.Namespace = written(namespace)
	}
	into := r.Cluster(nil)
	note := func(name string, c *Cluster) {
		if (into == name || into == pendingCluster) && !slices.Contains(c.Supplied, s) {
			c.Supplied = append(c.Supplied, s)
		}
	}
	note("", &r.plan.Cluster)
	for i, further := range r.plan.Clusters {
		note(further.Name, &r.plan.Clusters[i].Cluster)
	}
}
