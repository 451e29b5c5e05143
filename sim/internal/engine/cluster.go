package engine

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const clusterActor = "cluster"

// cluster is the API server of a run, simulated or real. Its methods are for tasks.
type cluster interface {
	Serve(context.Context, *apiserver.Request) *apiserver.Response
	// Discover serves a request for no resource, on any goroutine.
	Discover(context.Context, *apiserver.Request) *apiserver.Response
	Kind(schema.GroupVersionResource) *catalog.Kind
	Kinds() []*catalog.Kind
	Get(gr schema.GroupResource, namespace, name string) apiserver.Object
	List(gr schema.GroupResource, namespace string) []apiserver.Object
	Compact()
}

type simulatedCluster struct{ *apiserver.Server }

func (c simulatedCluster) Discover(ctx context.Context, request *apiserver.Request) *apiserver.Response {
	return c.Serve(ctx, request)
}

func (r *run) openSimulatedCluster() error {
	options := apiserver.Options{
		Key:                    r.key.With("server"),
		CRDs:                   r.Files.CRDs,
		OnChange:               r.changed,
		Webhook:                r.callWebhook,
		EnforceOwnerReferences: r.Plan.Cluster.EnforceOwnerReferences,
	}
	if len(r.Plan.Cluster.Deny) > 0 {
		options.Deny = r.denies
	}
	server, err := apiserver.New(options)
	if err != nil {
		return err
	}
	r.useCluster(simulatedCluster{server})
	return nil
}

func (r *run) useCluster(server cluster) {
	settings := map[string]actors.Settings{}
	for name, actor := range r.Plan.Cluster.Actors {
		settings[name] = actors.Settings(actor)
	}
	r.cluster = server
	r.actors = actors.New(&actorCluster{run: r}, r.key.With("actors"), settings)
	// The store is not empty to begin with, and measures know only of what they are told.
	for _, kind := range server.Kinds() {
		if kind.Group == "apiextensions.k8s.io" && !r.follows(kind) {
			continue // large, and part of the system, not of the run
		}
		for _, object := range server.List(kind.GroupResource(), "") {
			r.changed(context.Background(), apiserver.Change{Kind: kind, New: object})
		}
	}
}

// follows reports whether a measure or a reaction is about the objects of a kind.
func (r *run) follows(kind *catalog.Kind) bool {
	return slices.ContainsFunc(r.Plan.Measures, func(m scenario.Measure) bool { return m.Objects.Kind == kind }) ||
		slices.ContainsFunc(r.Plan.Reactions, func(reaction scenario.Reaction) bool { return reaction.When.Kind == kind })
}

func (r *run) managerUser() apiserver.User {
	account := r.Files.ServiceAccount
	groups := append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated)
	if r.Files.Unrestricted {
		groups = append(groups, user.SystemPrivilegedGroup)
	}
	return apiserver.User{Name: serviceaccount.MakeUsername(account.Namespace, account.Name), Groups: groups}
}

// denies applies `cluster.rbac.deny`.
func (r *run) denies(who apiserver.User, request *apiserver.Request) bool {
	return who.Name == r.managerUser().Name && slices.ContainsFunc(r.Plan.Cluster.Deny, func(deny scenario.Deny) bool {
		return deny.Kind.GroupResource() == request.Resource.GroupResource() && deny.Subresource == request.Subresource &&
			(slices.Contains(deny.Verbs, request.Verb) || slices.Contains(deny.Verbs, "*"))
	})
}

// writer is whom a change is put down to.
type writer struct {
	actor     string
	reconcile *replica.Reconcile
}

type writerKey struct{}

func withWriter(w writer) context.Context {
	return context.WithValue(context.Background(), writerKey{}, w)
}

// serve sends a request to the cluster, and stops the run if it is not modelled.
func (r *run) serve(w writer, request *apiserver.Request) *apiserver.Response {
	request.FromScenario = w.actor == scenarioActor
	if request.User.Name != apiserver.Admin.Name {
		r.actors.NoteRequest(request)
	}
	response := r.cluster.Serve(withWriter(w), request)
	if response.Unmodelled != "" {
		_ = r.unmodelled(response.Unmodelled)
	}
	return response
}

// checkOmissions refuses a run whose controller looked for objects that only a real cluster makes.
func (r *run) checkOmissions() error {
	if what := r.actors.Omitted(); what != "" {
		return r.unmodelled(what)
	}
	return nil
}

// changed takes each change of the store.
func (r *run) changed(ctx context.Context, change apiserver.Change) {
	w, _ := ctx.Value(writerKey{}).(writer)
	e := &trace.Event{
		Type: trace.TypeChange, Actor: cmp.Or(w.actor, clusterActor), Object: refOf(change.Kind, change.New),
		Change: &trace.Change{Op: "updated", Subresource: change.Subresource, Old: change.Old, New: change.New},
	}
	switch {
	case change.Old == nil:
		e.Change.Op = "created"
	case change.New == nil:
		e.Change.Op, e.Object = "deleted", refOf(change.Kind, change.Old)
	}
	if w.reconcile != nil {
		e.Controller, e.Reconcile = w.reconcile.Controller, w.reconcile.ID
	}
	if w.actor == scenarioActor && r.timeline.doing != "" {
		r.effectOf(r.timeline.doing).changed = true
	}
	r.emit(e)
	r.actors.Observe(change)
}

// refOf names an object. Both arguments may be nil.
func refOf(kind *catalog.Kind, object apiserver.Object) trace.Ref {
	var ref trace.Ref
	if kind != nil {
		ref.Group, ref.Kind = kind.Group, kind.Kind
	}
	metadata, _ := object["metadata"].(map[string]any)
	ref.Namespace, _ = metadata["namespace"].(string)
	ref.Name, _ = metadata["name"].(string)
	return ref
}
