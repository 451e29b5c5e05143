package timeline

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline/kubectl"
)

var applyVerb = &verb{idempotent: true, Verb: scenario.Verb{
	Key:    scenario.NewKey("apply", scenario.SomeManifests, "Creates or updates objects. It takes an object, a source of objects such as `{file: PATH}`, `{kustomize: FOLDER}` or `{helm: {chart: PATH}}`, or a list of those."),
	Writes: true,
	Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action {
		if n.Kind == yamldoc.Null {
			r.Fail(n, "apply has no objects")
		}
		return &Apply{Cluster: r.Cluster(nil), Manifests: r.Manifests(n)}
	},
}}

// Apply creates objects, or updates those that exist.
type Apply struct {
	Cluster   string
	Manifests []scenario.Manifest
	// sync is set from the first try on, for a step with `retry`.
	sync *kubectl.Sync
}

func (a *Apply) do(e *attempt) error {
	if len(a.Manifests) == 1 {
		e.announce("apply %s", e.Clusters.Get(a.Cluster).Ref(cluster.RefOf(a.Manifests[0].Kind, a.Manifests[0].Object)))
	} else {
		e.announce("apply %d objects%s", len(a.Manifests), trace.InCluster(a.Cluster))
	}
	if e.retry.For == 0 {
		return e.kubectl[a.Cluster].Apply(a.Manifests)
	}
	if a.sync == nil {
		a.sync = e.kubectl[a.Cluster].NewSync(a.Manifests)
	}
	return a.sync.Try()
}
