package timeline

import (
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var applyVerb = &verb{idempotent: true, Verb: scenario.Verb{
	Key: scenario.NewKey("apply", scenario.SomeManifests, "Creates or updates objects: one, {file: path}, {kustomize: folder}, {helm: {chart, release, namespace, values}}, or a list of those."),
	Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action {
		if n.Kind == yamldoc.Null {
			r.Fail(n, "apply has no objects")
		}
		return &Apply{r.Manifests(n)}
	},
}}

// Apply creates objects, or updates those that exist.
type Apply struct{ Manifests []scenario.Manifest }

func (a *Apply) do(e *entry) error {
	if len(a.Manifests) == 1 {
		e.announce("apply %s", cluster.RefOf(a.Manifests[0].Kind, a.Manifests[0].Object))
	} else {
		e.announce("apply %d objects", len(a.Manifests))
	}
	return e.kubectl.Apply(a.Manifests)
}
