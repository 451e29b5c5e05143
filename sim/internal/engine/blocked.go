package engine

import (
	"fmt"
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

func (r *run) reportBlocked() {
	reported := map[string]bool{}
	for _, call := range r.running() {
		age := r.scheduler.Now() - call.Began
		waitsForTime := call.Calls.Load() > 0 || call.goroutine.Has("time.Sleep (")
		if age < shortReconcile || age < longReconcile && waitsForTime || reported[call.Controller] {
			continue
		}
		reported[call.Controller] = true
		r.judge.Report(judge.Finding{
			Kind:       "blocked",
			Message:    fmt.Sprintf("%s was still reconciling %s when the run ended, %s after it began", call.Controller, call.Object, trace.Clock(age)),
			Controller: call.Controller,
			Object:     call.Object.String(),
			AtSeconds:  call.Began.Seconds(),
			Evidence:   call.goroutine.Shown(),
		})
	}
}
