// Package cluster owns the objects of a run and the rules that they follow: an API
// server, and the actors that stand for the cluster's own controllers.
//
// Everyone writes through [Cluster.Serve]. The actors and the scenario's steps call it
// from a task, at no cost in time. A process reaches it over the network, where the
// Cluster is a host, and so meets latency and faults. Each change of the store goes into
// the event stream, to the actors, and after a lag to each watch that wants it.
//
// A run has a main cluster, in which its processes live, and may have further ones: see [Set].
//
// The API server is the model in package apiserver or, under the envtest backend, a
// real one behind package realcluster.
package cluster

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/aggregator"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/certmanager"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/outbound"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/realcluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Store reads the cluster's objects.
type Store interface {
	Kind(schema.GroupVersionResource) *catalog.Kind
	Kinds() []*catalog.Kind
	Get(gr schema.GroupResource, namespace, name string) apiserver.Object
	List(gr schema.GroupResource, namespace string) []apiserver.Object
}

// server is an API server, simulated or real.
type server interface {
	Store
	Serve(context.Context, *apiserver.Request) *apiserver.Response
	Compact()
}

// Config is what a cluster is made of.
type Config struct {
	scenario.Cluster
	// Further is the zero value for the main cluster.
	Further Further
	Kernel  *kernel.Kernel
	Network *network.Network
	Emit    func(*trace.Event)
	CRDs    []*apiextensionsv1.CustomResourceDefinition
	// Manager is the name of the user from whom Deny takes verbs, as it does from the programs' ServiceAccounts.
	Manager string
	Webhook func(ctx context.Context, call apiserver.WebhookCall) (status int, reply []byte, err error)
	// Runtime is nil unless the scenario has programs. Then Authority is set too.
	Runtime   cri.Runtime
	Authority *pki.Authority
	// ServesWebhook reports whether Webhook answers on a path. Where there are programs, other calls go over the network.
	ServesWebhook func(path string) bool
	// Traced is the run's stream if a trace is written, which then tells how far each watch has come.
	Traced *kernel.Stream
	// TraceCRDs says that the CRDs of the start are events too. They are large.
	TraceCRDs bool
	// CertManager turns on the stand-in for cert-manager, unless the scenario switches it off.
	CertManager bool
	// Real, if set, takes the place of the simulated API server.
	Real *realcluster.Cluster
}

// Cluster is one cluster of a run. Its methods are for tasks.
type Cluster struct {
	Store
	Actors *actors.Actors

	config   Config
	server   server
	endpoint *endpoint
	news     *watchNews
	// aggregator is nil if the API server is a real one.
	aggregator *aggregator.Aggregator
	// groups remembers what GroupOf has found.
	groups map[string]string
	script *podscript.Script
	// outbound is nil unless there are programs, and services unless there are those or rules for pods.
	services *actors.Services
	outbound *outbound.Client
}

// Open returns a cluster that holds what a new one holds, and puts it on the network.
func Open(config Config) (*Cluster, error) {
	c := &Cluster{config: config, groups: map[string]string{}}
	c.endpoint = &endpoint{Cluster: c, eventNames: map[string]int{}}
	if err := c.openServer(); err != nil {
		return nil, err
	}
	settings := map[string]actors.Settings{}
	for name := range actors.Defaults() {
		own, named := config.Actors[name]
		settings[name] = actors.Settings{Off: own.Off, Named: named, Delays: own.Delays, Real: config.RealControlPlane != nil}
	}
	c.Store = c.server
	c.Actors = actors.New(&actorView{Store: c.server, cluster: c}, c.Seed().With("actors"), settings)
	for _, supplied := range config.Supplied {
		c.Actors.Leave(actors.Supplied(supplied))
	}
	if c.Name() != "" {
		c.Actors.Trust(scenario.ClustersAuthority().PEM)
	}
	if config.Runtime != nil {
		c.admitPrograms()
	}
	c.scriptPods()
	if own := settings[actors.CertManager]; config.CertManager && !own.Off {
		c.Actors.Join(certmanager.New(c.Actors.Gated(), c.Seed().With(actors.CertManager), own).Observe)
	}
	// The store is not empty to begin with, and measures know only of what they are told.
	for _, kind := range c.Kinds() {
		if kind.Group != apiextensionsv1.GroupName || config.TraceCRDs {
			for _, object := range c.List(kind.GroupResource(), "") {
				c.changed(context.Background(), apiserver.Change{Kind: kind, New: object})
			}
		}
	}
	if config.Real != nil {
		config.Real.Begin()
	}
	config.Network.Register(c.hostName(), c.endpoint)
	return c, nil
}

// Seed returns the cluster's own chance, so that no two give out the same UIDs or names.
func (c *Cluster) Seed() chance.Key {
	if c.Name() == "" {
		return c.config.Kernel.Seed
	}
	return c.config.Kernel.Seed.With("cluster", c.Name())
}

func (c *Cluster) openServer() error {
	k := c.config.Kernel
	if real := c.config.Real; real != nil {
		real.Post, real.OnChange = func(task func()) { k.Post("", task) }, c.changed
		c.server, c.endpoint.discover = real, real.Discover
		return nil
	}
	options := apiserver.Options{
		Key: c.Seed().With("server"), FirstRevision: c.config.Further.FirstRevision, CRDs: c.config.CRDs, OnChange: c.changed, Webhook: c.config.Webhook,
		EnforceOwnerReferences: c.config.EnforceOwnerReferences,
	}
	if c.config.Runtime != nil {
		options.Webhook = c.callWebhook
	}
	if c.Name() != "" {
		options.Webhook = c.refuseWebhook
	}
	if len(c.config.Deny) > 0 {
		options.Deny = c.denies
	}
	c.aggregator = c.newAggregator()
	options.Proxy = c.aggregator.Forward
	simulated, err := apiserver.New(options)
	if err == nil {
		c.aggregator.Server = simulated
		c.server, c.endpoint.discover = simulated, simulated.Serve
	}
	return err
}

// denies applies `cluster.rbac.deny`.
func (c *Cluster) denies(who apiserver.User, request *apiserver.Request) bool {
	tested := who.Name == c.config.Manager || c.services != nil && c.services.IsProgram(who.Name)
	return tested && slices.ContainsFunc(c.config.Deny, func(deny scenario.Deny) bool {
		return deny.Kind.GroupResource() == request.Resource.GroupResource() && deny.Subresource == request.Subresource &&
			(slices.Contains(deny.Verbs, request.Verb) || slices.Contains(deny.Verbs, "*"))
	})
}

// Writer is whom a change is put down to.
type Writer struct {
	Actor     string
	Reconcile *network.Reconcile
	// Changes, if set, counts the changes that the request makes.
	Changes *int
}

type writerKey struct{}

// Serve answers a request at once, and stops the run if it is not modelled.
func (c *Cluster) Serve(w Writer, request *apiserver.Request) *apiserver.Response {
	request.FromScenario = w.Actor == trace.ScenarioActor
	if request.User.Name != apiserver.Admin.Name {
		c.Actors.NoteRequest(request)
	}
	response := c.server.Serve(context.WithValue(context.Background(), writerKey{}, w), request)
	if !request.FromScenario {
		c.checkNotWithheld(request, response)
	}
	// The real autoscaler asks for metrics whether or not the cluster has a server for them.
	if response.Unmodelled != "" && w.Actor == trace.ControllerManager && strings.HasSuffix(request.Resource.Group, "metrics.k8s.io") {
		return apiserver.Failure(http.StatusServiceUnavailable, request)
	}
	if response.Unmodelled != "" {
		_ = c.unmodelled(response.Unmodelled)
	}
	return response
}

// changed takes each change of the store.
func (c *Cluster) changed(ctx context.Context, change apiserver.Change) {
	w, _ := ctx.Value(writerKey{}).(Writer)
	e := &trace.Event{
		Type: trace.TypeChange, Actor: cmp.Or(w.Actor, "cluster"), Object: RefOf(change.Kind, change.New),
		Change: &trace.Change{Op: "updated", Subresource: change.Subresource, Old: change.Old, New: change.New},
	}
	switch {
	case change.Old == nil:
		e.Change.Op = "created"
	case change.New == nil:
		e.Change.Op, e.Object = "deleted", RefOf(change.Kind, change.Old)
	}
	if w.Reconcile != nil {
		e.Controller, e.Reconcile = w.Reconcile.Controller, w.Reconcile.ID
	}
	if w.Changes != nil {
		*w.Changes++
	}
	e.Object.Cluster = c.Name()
	c.config.Emit(e)
	c.refuseProgram(change)
	if trace.IsControlPlane(w.Actor) {
		c.Actors.ObserveReal(change)
	} else {
		c.Actors.Observe(change)
	}
	c.endpoint.scheduleBookmarks()
	if c.aggregator != nil {
		c.aggregator.Observe(change)
	}
}

// RefOf names an object. Both arguments may be nil.
func RefOf(kind *catalog.Kind, object apiserver.Object) trace.Ref {
	var ref trace.Ref
	if kind != nil {
		ref.Group, ref.Kind = kind.Group, kind.Kind
	}
	metadata, _ := object["metadata"].(map[string]any)
	ref.Namespace, _ = metadata["namespace"].(string)
	ref.Name, _ = metadata["name"].(string)
	return ref
}

// actorView is the cluster as its own actors see it.
type actorView struct {
	Store
	cluster *Cluster
	serial  kernel.Serial
}

func (v *actorView) Serve(actor string, request *apiserver.Request) *apiserver.Response {
	request.User = apiserver.Admin
	return v.cluster.Serve(Writer{Actor: actor}, request)
}

func (v *actorView) After(d time.Duration, fn func()) {
	v.cluster.config.Kernel.After(d, func() { v.serial.Do(fn) })
}

func (v *actorView) Unmodelled(what string) { _ = v.cluster.unmodelled(what) }
