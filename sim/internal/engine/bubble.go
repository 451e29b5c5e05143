package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
	"github.com/ctrlsim/ctrlsim/sim/internal/watchdog"
)

// windDown is the virtual time that killed goroutines get to notice, after the
// verdict. Those that are left when a bubble ends are never freed.
const windDown = 2 * time.Minute

// Run plays a spec.
func Run(ctx context.Context, spec *Spec) (*Outcome, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch spec.Options.Backend {
	case "":
	case runopts.Envtest:
		return runOnRealCluster(ctx, spec)
	default:
		return nil, input.Errorf("%s", input.Unknown("backend", spec.Options.Backend, []string{runopts.Envtest}))
	}
	box, err := enterSandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer box.Leave()
	defer replica.KeepNames()()
	defer patched.Begin(spec.Options.Seed)()

	b := &bubble{spec: spec, box: box, done: make(chan struct{})}
	go b.play()
	stalled := b.watched.Watch(ctx, b.done)
	b.abandoned.Store(true)
	if stalled != nil && ctx.Err() != nil {
		// It stops at its next turn, unless it has stalled as well.
		_ = b.watched.Watch(context.Background(), b.done)
	}
	// A stall after the verdict is one of killed goroutines, and changes nothing.
	if end := b.end.Load(); end != nil && !errors.Is(end.err, errAbandoned) {
		return end.outcome, end.err
	}
	if stalled == nil {
		stalled = errors.New("the run's goroutine was ended from inside, as t.Fatal in a service's model or a measure would")
	}
	return nil, stalled
}

func enterSandbox(ctx context.Context, spec *Spec) (*sandbox.Sandbox, error) {
	box, err := sandbox.Enter(ctx, sandbox.Settings{
		Env: spec.Plan.Env, Server: apiServerURL, Namespace: spec.Files.ServiceAccount.Namespace, Throttled: throttling{},
		Virtual: spec.Options.Backend == "",
	})
	if err != nil {
		return nil, err
	}
	if err := initOnce(spec.System); err != nil {
		box.Leave()
		return nil, fmt.Errorf("System.Init: %w", err)
	}
	return box, nil
}

// inits has, for each system of this process, its Init behind a sync.OnceValue.
var inits sync.Map

func initOnce(system System) error {
	if system.Init == nil {
		return nil
	}
	once, _ := inits.LoadOrStore(fmt.Sprint(system.Name, reflect.ValueOf(system.Init).Pointer()), sync.OnceValue(system.Init))
	return once.(func() error)()
}

// bubble is a run on virtual time, as the goroutine outside sees it.
type bubble struct {
	spec      *Spec
	box       *sandbox.Sandbox
	watched   watchdog.Watched
	abandoned atomic.Bool
	end       atomic.Pointer[ending]
	done      chan struct{}
}

type ending struct {
	outcome *Outcome
	err     error
}

var errAbandoned = errors.New("the run was abandoned")

func (b *bubble) play() {
	defer close(b.done)
	// The bubble panics if goroutines are left in it at the end, which is no
	// fault of the run.
	defer b.failOnPanic()
	synctest.Test(new(testing.T), func(*testing.T) {
		defer b.failOnPanic()
		b.watched.Bubble.Store(stack.Self().Bubble)
		wait := time.Until(b.spec.Plan.Start)
		if wait < 0 {
			b.end.Store(&ending{err: input.Errorf("the virtual clock cannot start before the year 2000")})
			return
		}
		time.Sleep(wait)

		r := newRun(b.spec, b.box, true)
		r.scheduler.Progress, r.abandoned = &b.watched.Progress, b.abandoned.Load
		outcome, err := r.play(r.openSimulatedCluster)
		b.end.Store(&ending{outcome, err})
		r.close()
		time.Sleep(windDown)
		synctest.Wait()
	})
}

func (b *bubble) failOnPanic() {
	if value := recover(); value != nil {
		b.end.CompareAndSwap(nil, &ending{err: fmt.Errorf("panic: %v%s", value, stack.Indent(stack.Here()))})
	}
}
