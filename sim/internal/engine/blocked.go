package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// The end of a run cuts off whichever reconciles are in progress. One counts as
// blocked after longReconcile, or after shortReconcile if it is neither in a
// call nor asleep.
const (
	longReconcile  = 30 * time.Second
	shortReconcile = time.Second
	// overtime is how long such a reconcile then gets to return, before it is
	// taken for one that never does.
	overtime = 10 * time.Minute
)

type runningReconcile struct {
	*replica.Reconcile
	goroutine stack.Goroutine
}

// running returns the reconciles in progress, with their stacks.
func (r *run) running() []runningReconcile {
	var all []runningReconcile
	var goroutines map[int64]stack.Goroutine
	for _, s := range r.managers.slots {
		if s.env == nil {
			continue
		}
		for _, call := range s.env.replica.Running() {
			if goroutines == nil {
				goroutines = map[int64]stack.Goroutine{}
				for _, g := range stack.All() {
					goroutines[g.Mark] = g
				}
			}
			all = append(all, runningReconcile{call, goroutines[call.Mark]})
		}
	}
	return all
}

// blockedReconcile is a reconcile that the end of the run found blocked.
type blockedReconcile struct {
	runningReconcile
	age time.Duration
}

func (r *run) blocked() []blockedReconcile {
	var all []blockedReconcile
	for _, call := range r.running() {
		age := r.scheduler.Now() - call.Began
		waitsForTime := call.Calls.Load() > 0 || call.goroutine.Has("time.Sleep (")
		if age >= longReconcile || age >= shortReconcile && !waitsForTime {
			all = append(all, blockedReconcile{call, age})
		}
	}
	return all
}

// playOvertime lets time go on, with nothing recorded, until the reconciles have
// returned. On a real clock there is no time for that.
func (r *run) playOvertime(calls []blockedReconcile) error {
	r.rest()
	r.stream.muted = true
	r.muteGlobalLogs()
	for limit := r.scheduler.Now() + overtime; r.scheduler.Virtual() && r.scheduler.Now() < limit &&
		slices.ContainsFunc(calls, func(call blockedReconcile) bool { return !call.Returned }); {
		if err := r.scheduler.Run(r.scheduler.Now() + time.Second); err != nil {
			return err
		}
	}
	return nil
}

// reportBlocked gives one finding for each controller, about a reconcile that never returned if it has one.
func (r *run) reportBlocked(calls []blockedReconcile, hadOvertime bool) {
	reported := map[string]bool{}
	for _, returned := range []bool{false, true} {
		for _, call := range calls {
			if call.Returned != returned || reported[call.Controller] {
				continue
			}
			reported[call.Controller] = true
			message := fmt.Sprintf("%s was still reconciling %s when the run ended, %s after it began", call.Controller, call.Object, trace.Clock(call.age))
			if hadOvertime && !returned {
				message += fmt.Sprintf(", and did not return in %s more", trace.Clock(overtime))
			}
			r.judge.Report(judge.Finding{
				Kind: "blocked", Message: message, Broken: !returned && (hadOvertime || call.age >= longReconcile),
				Controller: call.Controller, Object: call.Object.String(), AtSeconds: call.Began.Seconds(), Evidence: call.goroutine.Shown(),
			})
		}
	}
}
