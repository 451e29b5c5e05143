package timeline

import (
	"encoding/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline/kubectl"
)

var patchVerb = &verb{Verb: scenario.Verb{
	Key: scenario.NewKey("patch", scenario.SomeTargets.With(
		scenario.NewKey("merge!", scenario.AMergePatch, "A JSON merge patch: maps are merged, lists are replaced, and `null` removes a field."),
		scenario.NewKey("subresource", scenario.OneOf("subresource", "status"), "Patches the status subresource. If the kind has one, a patch cannot change `status` without this."),
		scenario.OptionalKey,
	), "Patches the selected objects."),
	Read: readPatch, PerObject: true, Writes: true,
}}

// Patch sends a JSON merge patch to each target.
type Patch struct {
	Target      scenario.Objects
	Merge       map[string]any
	Subresource string
}

func readPatch(r *scenario.Reader, n *scenario.Node) scenario.Action {
	p := &Patch{Target: r.Target(n, n.Get("merge")), Subresource: scenario.Text(n.Get("subresource"))}
	merge, subresource, k := n.Get("merge"), n.Get("subresource"), p.Target.Kind
	p.Merge = r.Patch(merge, k)
	if scenario.Known(merge) && len(merge.Entries) == 0 {
		r.Fail(merge, "merge is empty, so the patch would change nothing")
	}
	if k == nil || subresource != nil && !scenario.Known(subresource) {
		return p
	}
	// The server drops what belongs to the other side without a word.
	switch status, spec := scenario.FirstOf(merge, "status"), scenario.Without(merge, "status", "metadata", "apiVersion", "kind"); {
	case subresource == nil && k.Status && status != nil:
		r.Fail(status, "the status of a %s changes only with subresource: status", k.Kind)
	case subresource != nil && !k.Status:
		r.Fail(subresource, "a %s has no status subresource", k.Kind)
	case subresource != nil && len(spec.Entries) > 0 && scenario.Known(spec.Entries[0].Key):
		r.Fail(spec.Entries[0].Key, "a patch to the status cannot change %s; use a second step", spec.Entries[0].Key.Text)
	}
	return p
}

func (p *Patch) do(e *attempt) error {
	body, err := json.Marshal(p.Merge)
	if err != nil {
		return e.pos.Errorf("%w", err)
	}
	e.announce("patch %s", kubectl.Describe(p.Target))
	return e.kubectl[p.Target.Cluster].Each(e.pos, p.Target, "patch", p.Subresource, body)
}
