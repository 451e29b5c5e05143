package actors

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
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

// Actors is all the actors of one run. It is not safe for concurrent use.
type Actors struct {
	*informers
	gate *gate
}

// New returns the actors of a cluster. settings holds only what differs from Defaults.
func New(c Cluster, key chance.Key, settings map[string]Settings) *Actors {
	g := &gate{Cluster: c}
	w, defaults := newInformers(g), Defaults()
	w.trust = trust{key: key.With(rootCertificates), withheld: !settings[rootCertificates].Named}
	for _, model := range []struct {
		name  string
		start func(*actor)
	}{
		{garbageCollector, startCollector}, {namespaces, startNamespaces}, {serviceAccounts, startAccounts},
		{budgets, startBudgets}, {volumes, startStorage}, {nodes, startNodes}, {scheduler, startScheduler}, {kubelet, startKubelet},
		{deployments, startDeployments}, {replicaSets, startReplicaSets}, {statefulSets, startStatefulSets},
		{daemonSets, startDaemonSets}, {jobs, startJobs}, {cronJobs, startCronJobs}, {autoscalers, startAutoscalers},
		{resourceQuotas, startQuotas}, {clusterRoles, startClusterRoles}, {rootCertificates, startRootCertificates},
		{endpoints, startEndpoints},
	} {
		if other, replaced := counterparts[model.name]; replaced && settings[model.name].Real {
			model.start = other.rest
		}
		if !settings[model.name].Off && model.start != nil {
			maps.Copy(defaults[model.name], settings[model.name].Delays)
			model.start(&actor{informers: w, name: model.name, key: key.With(model.name), delays: defaults[model.name]})
		}
	}
	return &Actors{w, g}
}

// Observe takes every change to the store, in order. It only reads, and calls After.
func (a *Actors) Observe(change apiserver.Change) {
	for _, observe := range a.byResource[change.Kind.GroupResource()] {
		observe(change)
	}
	for _, observe := range a.everything {
		observe(change)
	}
}
