package cluster

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// A further cluster differs from the main one in what this file has. No process runs
// in it, so it knows a caller only by a token, and has nobody to answer a webhook.

// Further is what a further cluster has beside its settings.
type Further struct {
	scenario.FurtherCluster
	// FirstRevision is where its resourceVersions begin.
	FirstRevision int64
	// IsProgram reports whether an image is one of the scenario's programs.
	IsProgram func(image string) bool
}

// Name is empty for the main cluster.
func (c *Cluster) Name() string { return c.config.Further.Name }

// authenticate makes the bearer of the kubeconfig's token an administrator. Other tokens are the server's to judge.
func (f *Further) authenticate(request *apiserver.Request) {
	request.User = apiserver.User{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}
	if request.Header.Get("Authorization") == "Bearer "+f.Token() {
		request.User = apiserver.User{Name: scenario.ClusterUser, Groups: apiserver.Admin.Groups}
		request.Header = request.Header.Clone()
		request.Header.Del("Authorization")
	}
}

func (c *Cluster) refuseWebhook(_ context.Context, call apiserver.WebhookCall) (status int, reply []byte, err error) {
	return http.StatusInternalServerError, nil, c.unmodelled(fmt.Sprintf("the webhook at %s; only the main cluster can call webhooks", call.Path))
}

// refuseProgram stops the run at a pod whose program would only be pretended.
func (c *Cluster) refuseProgram(change apiserver.Change) {
	if c.config.Further.IsProgram == nil || change.Kind.GroupResource() != corev1.Resource("pods") {
		return
	}
	spec, _ := change.New["spec"].(map[string]any)
	for _, field := range []string{"initContainers", "containers"} {
		containers, _ := spec[field].([]any)
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			if image, _ := fields["image"].(string); c.config.Further.IsProgram(image) {
				_ = c.unmodelled(fmt.Sprintf("the program's image %s in %s; programs run only in the main cluster, or outside all", image, RefOf(change.Kind, change.New)))
			}
		}
	}
}

// unmodelled stops the run, and says in which cluster it was.
func (c *Cluster) unmodelled(what string) error {
	if c.Name() != "" {
		what = strings.TrimSpace(trace.InCluster(c.Name())) + ", " + what
	}
	return c.config.Kernel.Unmodelled(what)
}

// Ref places a reference in this cluster.
func (c *Cluster) Ref(ref trace.Ref) trace.Ref {
	ref.Cluster = c.Name()
	return ref
}
