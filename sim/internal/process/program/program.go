package program

import (
	"fmt"
	"math"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// Program is one process of a program. It is a process.Process.
type Program struct {
	*network.Peer
	host      *Host
	name      string
	launch    process.Launch
	spec      lockstep.Spec
	namespace string
	address   netip.Addr

	started bool
	// process is nil before the first turn and after the last.
	process *lockstep.Process
	// inbox has the messages for its next turn, for which a task is scheduled if there are any.
	inbox []lockstep.Message
	// timer is when it next wants a turn, and alarm the earliest task that will see to that.
	timer, alarm time.Duration

	requests   *requests
	sockets    *sockets
	reconciles *reconciles
	// series has its metrics as they were last read, and partial the start of a line that it is printing.
	series  []lockstep.Series
	partial []byte
	// lastLine is the last that it printed, but for stacks.
	lastLine string
	// terminated says that it was sent SIGTERM, and quit that it exited without one, or with an error.
	terminated, quit bool
}

const never = time.Duration(math.MaxInt64)

// lateness is how long after its time a timer fires. No real one is punctual, and controllers rely
// on that: one that sleeps until a deadline asks whether now is after it, and sets no second timer.
const lateness = time.Nanosecond

// Start has the program's initialisers and main run, in a task of their own.
func (p *Program) Start() bool {
	if p.started {
		return false
	}
	p.started, p.timer, p.alarm = true, never, never
	p.host.alive = append(p.host.alive, p)
	p.host.Kernel.After(0, func() {
		if p.Dead() {
			return
		}
		if err := p.host.furnish(&p.spec, p.launch.Container); err != nil {
			p.stop(err)
			return
		}
		p.spec.Now = time.Now()
		started, turn, err := lockstep.Start(p.spec)
		p.process = started
		p.take(turn, err)
	})
	return true
}

// send has a message delivered in this instant, together with whatever else is ready by then.
func (p *Program) send(m lockstep.Message) {
	if p.inbox = append(p.inbox, m); len(p.inbox) == 1 {
		p.host.Kernel.After(0, p.step)
	}
}

func (p *Program) step() {
	if p.process != nil && (len(p.inbox) > 0 || p.timer <= p.host.Kernel.Now()) {
		messages := p.inbox
		p.inbox = nil
		p.take(p.process.Step(time.Now(), messages))
	}
}

// take acts on what the program did in a turn.
func (p *Program) take(turn lockstep.Turn, err error) {
	p.printed(turn)
	if err != nil {
		p.stop(err)
		return
	}
	if turn.Exit != nil {
		p.quit = !p.terminated || turn.Exit.Code != 0
		p.close()
	}
	for _, m := range turn.Messages {
		switch m.Kind {
		case lockstep.Request, lockstep.Cancel:
			p.requests.take(m)
		case lockstep.Observed:
			p.reconciles.take(m.Event)
		default:
			p.sockets.take(m)
		}
	}
	if exit := turn.Exit; exit != nil {
		ended := &process.ExitError{Code: exit.Code, LastWords: p.lastLine}
		if exit.Panic != "" {
			ended.Panic = &stack.Panic{Value: exit.Panic, Frames: exit.Frames}
		}
		p.launch.Exited(ended)
		return
	}
	if p.timer = never; !turn.Next.IsZero() {
		p.timer = p.host.Kernel.Now() + max(0, min(time.Until(turn.Next), never/2)+lateness)
	}
	p.setAlarm()
}

// setAlarm keeps one task ahead of the timer. Most turns move the timer later, or leave it alone.
func (p *Program) setAlarm() {
	if at := p.timer; at < p.alarm {
		p.alarm = at
		p.host.Kernel.At(at, func() {
			if p.alarm == at && p.process != nil {
				p.alarm = never
				p.step()
				p.setAlarm()
			}
		})
	}
}

// stop ends the run, for what the program did or what could not be done for it.
func (p *Program) stop(err error) {
	if err == nil {
		return
	}
	if last := p.host.logs.last[p.name]; len(last) > 0 {
		err = fmt.Errorf("%w\n\n  It last printed:%s", err, stack.Indent(texts(last)))
	}
	p.host.Kernel.Stop(fmt.Errorf("program %s: %w", p.name, err))
}

// Terminate sends SIGTERM.
func (p *Program) Terminate() {
	p.terminated = true
	p.send(lockstep.Message{Kind: lockstep.Signal, Signal: int(syscall.SIGTERM)})
}

// FilesChanged lets the program's file watchers see what the kubelet has written.
func (p *Program) FilesChanged() { p.send(lockstep.Message{Kind: lockstep.FilesChanged}) }

// Kill ends the process, and resets its connections.
func (p *Program) Kill() {
	p.host.metrics.retire(p)
	p.close()
	p.Peer.Kill()
	p.sockets.close()
	p.host.alive = slices.DeleteFunc(p.host.alive, func(other *Program) bool { return other == p })
	if p.spec.Root != "" {
		_ = os.RemoveAll(p.spec.Root) // the host removes whatever is left
	}
}

func (p *Program) close() {
	if p.process != nil {
		p.process.Kill()
		p.process = nil
	}
}

// Leads reports whether the program holds a Lease, or has asked for none.
func (p *Program) Leads() bool { return p.requests.lease == "" || p.requests.holdsLease }

// Awaits says what keeps the program from its work.
func (p *Program) Awaits() string {
	if p.process == nil {
		return "its start"
	}
	var idle []string
	controllers := p.controllers()
	for _, c := range controllers {
		if !c.Started && !c.Optional {
			idle = append(idle, c.Name)
		}
	}
	started := slices.ContainsFunc(controllers, func(c lockstep.Controller) bool { return c.Started })
	switch {
	case started && len(idle) == 0:
		return ""
	case !p.Leads():
		return "its election, on the Lease " + p.requests.lease
	case len(idle) > 0:
		return "the watches of " + strings.Join(idle, ", ") + " to sync"
	case len(controllers) > 0:
		return "a worker to ask one of its queues for work"
	}
	return ""
}

// Controls reports whether the program has a work queue.
func (p *Program) Controls() bool { return p.reconciles.any || len(p.controllers()) > 0 }

func (p *Program) controllers() []lockstep.Controller {
	if p.process == nil {
		return nil
	}
	controllers, err := p.process.Controllers()
	p.stop(err)
	p.host.active = p.host.active || len(controllers) > 0
	return controllers
}

// Running returns the reconciles in progress, oldest first.
func (p *Program) Running() []process.Reconcile { return p.reconciles.inProgress() }

// Probe has each request reconciled once more.
func (p *Program) Probe() bool {
	p.send(lockstep.Message{Kind: lockstep.Probe})
	return p.reconciles.any
}
