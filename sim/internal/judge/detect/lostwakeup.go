package detect

import (
	"fmt"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// lostWakeup finds work that only the probe's extra reconcile did: nothing
// else was going to ask for it.
type lostWakeup struct{ findings *findings }

type probeState struct {
	// asked is set from the probe's enqueue until its reconcile ends, unless
	// something else asks for a reconcile too.
	asked bool
	// before is the last reconcile of the run proper.
	before *trace.Event
}

func (l *lostWakeup) observe(e *trace.Event, r *request) {
	if r == nil {
		return
	}
	switch e.Type {
	case trace.TypeEnqueue:
		// A terminal error is a decision not to try again.
		r.probe = probeState{e.Cause == trace.CauseProbe && r.waiting == nil && r.started == nil && !r.lastOutcome().Terminal, r.lastEnd()}
	case trace.TypeReconcileEnd:
		r.probe.asked = false
	case trace.TypeChange:
		edits := editsOf(e.Change)
		if !r.probe.asked || e.Object.Bookkeeping() || onlyTimes(edits) {
			return
		}
		r.probe.asked = false
		l.findings.add("lost-wakeup", r.controller+" "+e.Object.GroupKind().String(), r.name.String(), func() Finding {
			what := e.Change.Op + " " + e.Object.String()
			if len(edits) > 0 {
				what = fmt.Sprintf("changed %s of %s", paths(edits), e.Object)
			}
			return Finding{
				Controller: r.controller, AtSeconds: e.At.Seconds(), Evidence: describe(r.probe.before, e),
				Message: fmt.Sprintf("no watch or timer was going to make %s reconcile %s again, yet one extra reconcile %s", r.controller, r.name, what),
			}
		})
	}
}
