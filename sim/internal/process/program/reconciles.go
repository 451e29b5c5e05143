package program

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
)

// reconciles puts what the hooks in a program's work queues see into the event stream.
type reconciles struct {
	program *Program
	// running has those in progress, by the program's own numbers.
	running map[int64]*reconcile
	any     bool
}

type reconcile struct {
	network.Reconcile
	object   trace.Ref
	began    time.Duration
	returned bool
}

func newReconciles(p *Program) *reconciles {
	return &reconciles{program: p, running: map[int64]*reconcile{}}
}

// of returns a reconcile in progress, or nil.
func (r *reconciles) of(number int64) *network.Reconcile {
	if running := r.running[number]; running != nil {
		return &running.Reconcile
	}
	return nil
}

func (r *reconciles) take(seen *lockstep.Event) {
	p, h := r.program, r.program.host
	e := &trace.Event{Actor: p.Actor, Controller: seen.Controller, Object: trace.Ref{Namespace: seen.Namespace, Name: seen.Name}}
	switch running := r.running[seen.Reconcile]; {
	case seen.Type == lockstep.EventPanic:
		h.Report(trace.Finding{
			Kind: "panic", Broken: true, AtSeconds: h.Kernel.Now().Seconds(), Evidence: strings.Split(strings.TrimSpace(seen.Panic), "\n"),
			Message: p.Actor + " panicked, and went on: " + strings.TrimPrefix(seen.Error, "panic: "),
		})
		return
	case seen.Type == lockstep.EventEnqueue:
		e.Type, e.Cause, e.Delay, e.Version = trace.TypeEnqueue, trace.Cause(seen.Cause), seen.Delay, seen.TriggerVersion
		e.Trigger = trace.Ref{Group: seen.TriggerGroup, Kind: seen.TriggerKind, Namespace: seen.TriggerNamespace, Name: seen.TriggerName}
		if e.Trigger.Group == "" && e.Trigger.Kind != "" {
			e.Trigger.Group = h.Cluster.GroupOf(e.Trigger.Kind)
		}
	case seen.Type == lockstep.EventReconcileStart:
		e.Type, e.Reconcile, r.any = trace.TypeReconcileStart, p.NumberReconcile(), true
		r.running[seen.Reconcile] = &reconcile{Reconcile: network.Reconcile{ID: e.Reconcile, Controller: e.Controller}, object: e.Object, began: h.Kernel.Now()}
	case running == nil:
		return
	default:
		delete(r.running, seen.Reconcile)
		e.Type, e.Reconcile, running.returned = trace.TypeReconcileEnd, running.ID, true
		e.Outcome = &trace.Outcome{Error: seen.Error, Terminal: seen.Terminal, Requeue: seen.Requeue, RequeueAfter: seen.RequeueAfter, Panic: seen.Panic}
	}
	h.Emit(e)
}

func (r *reconciles) inProgress() (all []process.Reconcile) {
	if r.program.process == nil || len(r.running) == 0 {
		return nil
	}
	stacks, err := r.program.process.Stacks()
	r.program.stop(err)
	for _, number := range slices.Sorted(maps.Keys(r.running)) {
		running := r.running[number]
		all = append(all, process.Reconcile{
			Controller: running.Controller, Object: running.object, Began: running.began, Frames: stacks[number].Frames,
			WaitsForTime: running.Calls.Load() > 0 || stacks[number].Sleeping, Returned: func() bool { return running.returned },
		})
	}
	return all
}
