package explore

import (
	"cmp"
	"slices"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Unexercised is what a scenario never does to a custom kind that the controller watches.
// The controller's code for that makes no calls, and so has no points.
type Unexercised struct {
	Kind string `json:"kind"`
	// Verbs has create, or else update, delete or both.
	Verbs []string `json:"verbs"`
}

func (s *survey) unexercised() (all []Unexercised) {
	if s.reach < s.duration {
		return nil
	}
	var kinds []trace.Ref
	for t := range s.watched {
		kind := trace.Ref{Group: t.group, Kind: t.kind}
		if !scheme.Scheme.IsGroupRegistered(t.group) && !slices.Contains(installGroups, t.group) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	slices.SortFunc(kinds, func(a, b trace.Ref) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group)) })
	for _, kind := range kinds {
		if verbs := s.neverDoneTo(kind); len(verbs) > 0 {
			all = append(all, Unexercised{kind.Kind, verbs})
		}
	}
	return all
}

// neverDoneTo has nothing to say of a kind whose objects only others create.
func (s *survey) neverDoneTo(kind trace.Ref) (verbs []string) {
	var exists, created, updated, deleted bool
	for _, c := range s.changes {
		if c.object.GroupKind() != kind.GroupKind() {
			continue
		}
		exists = true
		switch {
		case c.op == "deleted" || slices.Contains(c.fields, "metadata.deletionTimestamp"):
			deleted = true
		case c.actor != trace.ScenarioActor:
		case c.op == "created":
			created = true
		default:
			updated = true
		}
	}
	if !exists {
		return []string{"create"}
	}
	if created && !updated {
		verbs = append(verbs, "update")
	}
	if created && !deleted {
		verbs = append(verbs, "delete")
	}
	return verbs
}
