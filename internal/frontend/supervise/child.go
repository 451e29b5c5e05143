package supervise

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/headroom"
	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// serves keeps a binary that never calls Serve from starting itself over and over.
var serves atomic.Bool

// Available reports whether Serve has been called, so that Run can work.
func Available() bool { return serves.Load() }

// Serve returns at once, unless the process is a child: then it makes the runs
// that it is given, and exits.
func Serve(systems ...sim.System) {
	path := os.Getenv(recordVariable)
	if path == "" {
		serves.Store(true)
		return
	}
	if err := serve(path, systems); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(path string, systems []sim.System) error {
	records, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	var o order
	orders := json.NewDecoder(os.Stdin)
	if err := errors.Join(os.Unsetenv(recordVariable), orders.Decode(&o)); err != nil {
		return err
	}
	var events atomic.Int64
	go pulse(records, &events, o)
	if o.TunedGC {
		defer headroom.Keep()()
	}
	if o.Job.Backend != runopts.Envtest {
		trapSockets()
		lockstep.ShareCores()
	}
	if o.Diagnose {
		trapExit()
	}
	for {
		if err := carryOut(o, systems, json.NewEncoder(records), &events); err != nil || !orders.More() {
			return err
		}
		o = order{}
		if err := orders.Decode(&o); err != nil {
			return err
		}
	}
}

// carryOut makes one run, and writes its records.
func carryOut(o order, systems []sim.System, encoder *json.Encoder, events *atomic.Int64) error {
	gobuild.Inherit(o.Built)
	systems, recorder := recording(o.Job, systems)
	observe := func(e *trace.Event) {
		if events.Add(1); recorder != nil {
			recorder.Observe(e)
		}
		switch {
		case !o.Diagnose:
		case e.Type == trace.TypeReconcileStart:
			_ = encoder.Encode(record{Reconcile: e.Reconcile, Doing: fmt.Sprintf("%s %s, since %s", e.Controller, e.Object, trace.Clock(e.At))})
		case e.Type == trace.TypeReconcileEnd:
			_ = encoder.Encode(record{Reconcile: e.Reconcile})
		}
	}
	last := completion(runJob(o.Job, systems, observe))
	if recorder != nil && last.Result != nil {
		last.EndState = recorder.State()
	}
	if err := encoder.Encode(last); err != nil {
		return encoder.Encode(completion(nil, fmt.Errorf("the result cannot be written as JSON: %w", err)))
	}
	return nil
}

func runJob(job Job, systems []sim.System, observe func(*trace.Event)) (result *sim.Result, err error) {
	systems = append(slices.Clip(systems), sim.System{}) // for a scenario that has only programs
	i := slices.IndexFunc(systems, func(s sim.System) bool { return s.Name == job.Source.System })
	if i < 0 {
		return nil, fmt.Errorf("the child process was not given the system %q", job.Source.System)
	}
	scenario, err := job.Source.Load(job.Source.Reader(systems[i]))
	if err != nil {
		return nil, err
	}
	traceTo, closeTrace, err := create(job.Trace)
	if err != nil {
		return nil, err
	}
	dumpTo, closeDump, err := create(job.Dump)
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	if job.Backend == runopts.Envtest {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGTERM) // the real servers must be stopped
		defer stop()
	}
	result, err = sim.Run(ctx, systems[i], scenario, job.Options(), func(o *runopts.Options) {
		o.Observe, o.Trace, o.Dump = observe, traceTo, dumpTo
	})
	return result, errors.Join(err, closeTrace(), closeDump())
}

// create gives a nil writer for an empty path.
func create(path string) (io.Writer, func() error, error) {
	if path == "" {
		return nil, func() error { return nil }, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, nil, err
	}
	w := bufio.NewWriterSize(f, 64<<10)
	return w, func() error { return errors.Join(w.Flush(), f.Close()) }, nil
}
