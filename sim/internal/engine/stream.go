package engine

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

const (
	// maxEvents ends a run that would take hours. 100,000 objects need about two million.
	maxEvents = 20_000_000
	// maxBurst bounds the events within one virtual millisecond, beyond
	// burstPerObject for each object that has been created. Only a loop that
	// takes no virtual time comes near it.
	maxBurst       = 50_000
	burstPerObject = 100
)

// stream numbers, hashes and passes on the events.
type stream struct {
	seq    int64
	hash   *trace.Hash
	writer *trace.Writer
	// changed says that the judge may have something new to ask for.
	changed bool
	// muted says that the trace has ended.
	muted bool

	burstBegan time.Duration
	burst      int
	// objects counts creations, but not the controller's of the present burst.
	objects, burstObjects int
}

func (r *run) openStream() {
	r.stream.hash = trace.NewHash()
	if r.Options.Trace != nil {
		r.stream.writer = trace.NewWriter(r.Options.Trace)
		r.world.Logs = &replica.Logs{Now: r.scheduler.Now}
	}
}

func (r *run) closeStream() error {
	if r.stream.writer == nil {
		return nil
	}
	if !r.stream.muted {
		r.writeLogs()
	}
	if err := r.stream.writer.Flush(); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return nil
}

// emit is for what has just happened.
func (r *run) emit(e *trace.Event) {
	e.At = r.scheduler.Now()
	if !r.stream.muted {
		r.record(e)
		r.stopOn(r.judge.Observe(e))
		r.stream.changed = true
	}
	r.enforceLimits(e)
}

// record passes an event to everyone but the judge.
func (r *run) record(e *trace.Event) {
	s := &r.stream
	r.writeLogs()
	if e.Type.Hashed() {
		s.seq++
		s.hash.Add(e)
	}
	e.Seq = s.seq
	if s.writer != nil {
		s.writer.Write(e)
	}
	if r.Options.Observe != nil {
		r.Options.Observe(e)
	}
}

func (r *run) writeLogs() {
	for _, line := range r.world.Logs.Take() {
		line.Seq = r.stream.seq
		r.stream.writer.Write(line)
	}
}

func (r *run) enforceLimits(e *trace.Event) {
	s := &r.stream
	if e.At-s.burstBegan >= time.Millisecond {
		s.burstBegan, s.burst, s.objects, s.burstObjects = e.At, 0, s.objects+s.burstObjects, 0
	}
	switch {
	case e.Change == nil || e.Change.Old != nil:
	case r.timeline.inStep:
		s.objects++
	default:
		s.burstObjects++
	}
	s.burst++
	switch limit := maxBurst + burstPerObject*s.objects; {
	case s.burst == limit:
		r.scheduler.Stop(fmt.Errorf("the run spins: %d events within one virtual millisecond, the last being: %s%s", limit, e.Describe(), r.runningStack()))
	case s.seq == maxEvents:
		r.scheduler.Stop(fmt.Errorf("the run passed the limit of %d events, the last being: %s; shorten it, or look for a hot loop with --until%s",
			maxEvents, e.Describe(), r.runningStack()))
	}
}

// runningStack shows the oldest reconcile in progress, if there is one.
func (r *run) runningStack() string {
	for _, running := range r.running() {
		if frames := running.goroutine.Shown(); len(frames) > 0 {
			return fmt.Sprintf("\n\n  %s is reconciling %s:%s", running.Controller, running.Object, stack.Indent(frames))
		}
	}
	return ""
}
