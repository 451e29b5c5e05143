// Package actors owns the cluster's own controllers: small models of the
// garbage collector, the scheduler, the kubelet and the workload controllers.
// They act only on changes, so a cluster that has nothing for them costs nothing.
package actors

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Cluster is what the actors act on.
type Cluster interface {
	// Serve sends a request as apiserver.Admin. It is called only from an After callback.
	Serve(actor string, r *apiserver.Request) *apiserver.Response
	Get(gr schema.GroupResource, namespace, name string) apiserver.Object
	List(gr schema.GroupResource, namespace string) []apiserver.Object
	Kinds() []*catalog.Kind
	// After runs callbacks one at a time, in time order, then in the order given.
	After(d time.Duration, fn func())
	// Unmodelled stops the run.
	Unmodelled(what string)
}

// Actors is all the actors of one run.
type Actors struct{}

// New returns the actors of a cluster. settings holds only what differs from Defaults.
func New(c Cluster, key chance.Key, settings map[string]Settings) *Actors { return &Actors{} }

// Observe takes every change to the store, in order. It only reads, and calls After.
func (a *Actors) Observe(change apiserver.Change) {}
