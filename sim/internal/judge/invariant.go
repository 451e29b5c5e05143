package judge

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

func (j *Judge) addInvariants(scope expr.Scope) error {
	for _, spec := range j.plan.Invariants {
		c, err := j.follow(spec.Expr, scope)
		if err != nil {
			return err
		}
		check := &Check{Name: spec.Name, Passed: true}
		c.onVerdict = func(holds bool, cause *trace.Event) bool {
			if !holds {
				s := j.storyOf(c)
				s.include(j.leadingTo(cause))
				if s.blame(); cause != nil && cause.Change != nil {
					s.suspects = nil // the write says more than those that were there before
					s.blameEvent(cause, "was written when the check turned false", j.subjectsOf(c)...)
				}
				*check = s.failure(spec.Name, "it broke")
				j.announce(spec.Name, false)
			}
			return holds
		}
		j.invariants = append(j.invariants, check)
	}
	return nil
}

// leadingTo returns the cause, after the last few events about its object or of its
// reconcile, and the last enqueue before that reconcile.
func (f *follower) leadingTo(cause *trace.Event) []*trace.Event {
	if cause == nil {
		return nil
	}
	var related, woken []*trace.Event
	events := f.recent.Events()
	for i, e := range events {
		if e.Type == trace.TypeReconcileStart && e.Reconcile == cause.Reconcile {
			woken = last(slices.DeleteFunc(slices.Clone(events[:i]), func(before *trace.Event) bool {
				return before.Type != trace.TypeEnqueue || before.Object != e.Object || before.Controller != e.Controller || before.Actor != e.Actor
			}), 1)
		}
		sameObject := e.Object == cause.Object && e.Object.Name != ""
		sameReconcile := e.Reconcile == cause.Reconcile && e.Reconcile != 0
		// A write's change says more than its call.
		succeeded := e.Type == trace.TypeCall && e.Call.Service == "" && e.Call.Status/100 == 2 && e.Call.Fault == ""
		if e == cause || (sameObject || sameReconcile) && !succeeded {
			related = append(related, e)
		}
	}
	return append(woken, last(related, storyEvents/2)...)
}
