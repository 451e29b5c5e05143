package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// actorCluster is the cluster as its own actors see it.
type actorCluster struct {
	run  *run
	lane lane
}

func (c *actorCluster) Serve(actor string, request *apiserver.Request) *apiserver.Response {
	request.User = apiserver.Admin
	return c.run.serve(writer{actor: actor}, request)
}

func (c *actorCluster) Get(gr schema.GroupResource, namespace, name string) apiserver.Object {
	return c.run.cluster.Get(gr, namespace, name)
}

func (c *actorCluster) List(gr schema.GroupResource, namespace string) []apiserver.Object {
	return c.run.cluster.List(gr, namespace)
}

func (c *actorCluster) Kinds() []*catalog.Kind { return c.run.cluster.Kinds() }

func (c *actorCluster) After(d time.Duration, fn func()) {
	c.run.scheduler.After(d, func() { c.lane.do(fn) })
}

func (c *actorCluster) Unmodelled(what string) { _ = c.run.unmodelled(what) }
