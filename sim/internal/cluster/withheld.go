package cluster

import (
	"cmp"
	"net/http"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// checkNotWithheld stops the run at a read, by its name, of a ConfigMap that only a real cluster would have.
func (c *Cluster) checkNotWithheld(request *apiserver.Request, response *apiserver.Response) {
	reads := request.Verb == "get" || request.Verb == "list" || request.Verb == "watch"
	if reads && response.Status != http.StatusForbidden && request.Resource.GroupResource() == corev1.Resource("configmaps") {
		response.Unmodelled = cmp.Or(response.Unmodelled, c.Actors.Withheld(request.Namespace, request.Name))
	}
}
