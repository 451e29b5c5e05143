package process

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// Process is one life of the controller. Its methods are for tasks.
type Process interface {
	// Start lets it begin its work, and reports whether that is news.
	Start() bool
	// Terminate asks it to stop, as SIGTERM does, and Kill ends it with no goodbye.
	Terminate()
	Kill()
	// Leads reports whether it has been elected, or needs no election.
	Leads() bool
	// Awaits says what keeps it from its work, and is empty once nothing does.
	Awaits() string
	// Running returns its reconciles in progress, oldest first.
	Running() []Reconcile
	// Probe enqueues each request that it has ever reconciled, unless that is being
	// reconciled or has a timer running. It reports whether there was any.
	Probe() bool
	// Controls reports whether it has a controller, as opposed to only serving others.
	Controls() bool
}

// Launch is what a new process is told of itself.
type Launch struct {
	// Peer is its place on the network.
	Peer *network.Peer
	// Life counts the processes that have had its name, from 1.
	Life int
	// Container is nil outside the cluster.
	Container *cri.Container
	// Exited is to be called, as a task, when it ends by itself. The error is nil
	// if it stopped because it was asked to.
	Exited func(error)
}

// SetupError is a failure to set a process up, as opposed to one of a process that ran.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }
func (e SetupError) Unwrap() error { return e.Err }

// ErrNothingToRun is the SetupError of a System that gives its manager no work.
var ErrNothingToRun = input.Errorf("System.Setup adds no controller, runnable or webhook to the manager, so a run would test nothing")

// ExitError is the end of a program by itself.
type ExitError struct {
	Code int
	// LastWords is the last line that it printed.
	LastWords string
	Panic     *stack.Panic
}

func (e *ExitError) Error() string {
	if e.Panic != nil {
		return e.Panic.Error()
	}
	return strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", e.Code, e.LastWords), ": ")
}

// As gives the panic, if there was one.
func (e *ExitError) As(target any) bool { return e.Panic != nil && errors.As(e.Panic, target) }

// Reconcile is a reconcile in progress.
type Reconcile struct {
	Controller string
	Object     trace.Ref
	Began      time.Duration
	Frames     []string
	// WaitsForTime says that it is in a call or asleep.
	WaitsForTime bool
	// Returned reports whether it has ended since.
	Returned func() bool
}

// The end of a run cuts off whichever reconciles are in progress. One counts as
// blocked after longReconcile, or after shortReconcile if it does not wait for time.
const (
	longReconcile  = 30 * time.Second
	shortReconcile = time.Second
	// Overtime is how long such a reconcile then gets to return, before it is
	// taken for one that never does.
	Overtime = 10 * time.Minute
)

// Blocked is the reconciles that the end of a run found blocked.
type Blocked struct {
	end        time.Duration
	reconciles []Reconcile
}

// BlockedAt picks the blocked ones among the reconciles in progress at the end.
func BlockedAt(end time.Duration, running []Reconcile) Blocked {
	return Blocked{end, slices.DeleteFunc(running, func(r Reconcile) bool {
		return end-r.Began < shortReconcile || end-r.Began < longReconcile && r.WaitsForTime
	})}
}

// Pending reports whether one of them has yet to return.
func (b Blocked) Pending() bool {
	return slices.ContainsFunc(b.reconciles, func(r Reconcile) bool { return !r.Returned() })
}

// Findings gives one for each controller, about a reconcile that never returned if it has one.
func (b Blocked) Findings(hadOvertime bool) (findings []trace.Finding) {
	for _, returned := range []bool{false, true} {
		for _, r := range b.reconciles {
			if r.Returned() != returned || slices.ContainsFunc(findings, func(f trace.Finding) bool { return f.Controller == r.Controller }) {
				continue
			}
			age := b.end - r.Began
			message := fmt.Sprintf("%s was still reconciling %s when the run ended, %s after it began", r.Controller, r.Object, trace.Clock(age))
			if hadOvertime && !returned {
				message += fmt.Sprintf(", and did not return in %s more", trace.Clock(Overtime))
			}
			findings = append(findings, trace.Finding{
				Kind: "blocked", Message: message, Broken: !returned && (hadOvertime || age >= longReconcile),
				Controller: r.Controller, Object: r.Object.String(), AtSeconds: r.Began.Seconds(), Evidence: r.Frames,
			})
		}
	}
	return findings
}
