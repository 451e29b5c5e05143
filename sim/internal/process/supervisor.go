package process

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// What a kubelet does with a container: it waits for it to stop, and restarts it
// with a backoff that doubles, and that it forgets after a time without a crash.
const (
	terminationGrace = 30 * time.Second
	firstBackoff     = 10 * time.Second
	longestBackoff   = 5 * time.Minute
	backoffForgotten = 10 * time.Minute
)

// Config is what a Supervisor is made of.
type Config struct {
	Kernel  *kernel.Kernel
	Network *network.Network
	Emit    func(*trace.Event)
	Report  func(trace.Finding)
	// Replicas is the number of processes to keep running.
	Replicas int
	// Peer describes each of them to the network, but for its Actor and Crash.
	Peer network.PeerConfig
	// Launch returns a process that sets itself up, and then waits for Start.
	Launch func(Launch) Process
}

// Supervisor keeps the controller's processes running. Its methods are for tasks.
type Supervisor struct {
	Config
	slots   []*slot
	started bool
}

// slot is one Pod, in which one process follows another.
type slot struct {
	actor string
	// process is nil while the slot is down.
	process Process
	peer    *network.Peer
	lives   int
	began   time.Duration
	// downUntil is the earliest time for the next start.
	downUntil time.Duration
	// stopping says that the process was asked to stop, and is to stay away for down.
	stopping bool
	down     time.Duration
	// worked says that the last process was at work when it was stopped.
	worked bool
	// exits counts the processes in a row that ended by themselves, the last with lastExit.
	exits    int
	lastExit error
}

func (s *slot) working() bool { return s.process != nil && s.process.Awaits() == "" }

// Supervise returns a supervisor whose processes have yet to start.
func Supervise(config Config) *Supervisor {
	sup := &Supervisor{Config: config}
	for i := range config.Replicas {
		sup.slots = append(sup.slots, &slot{actor: fmt.Sprint(trace.ManagerActor, i)})
	}
	return sup
}

// Start gives each process a task, so that they are not set up side by side:
// managers in one process share their package-level state.
func (sup *Supervisor) Start() {
	sup.started = true
	for _, s := range sup.slots {
		sup.Kernel.After(0, func() { sup.start(s) })
	}
}

// Up returns the processes that exist.
func (sup *Supervisor) Up() (up []Process) {
	for _, s := range sup.slots {
		if s.process != nil {
			up = append(up, s.process)
		}
	}
	return up
}

// Prepare sets the first process up before Start, so that its webhooks can admit the objects of 0s.
func (sup *Supervisor) Prepare() {
	if !sup.started && sup.slots[0].process == nil {
		sup.launch(sup.slots[0])
	}
}

func (sup *Supervisor) start(s *slot) {
	if sup.Kernel.Now() < s.downUntil {
		sup.Kernel.At(s.downUntil, func() { sup.start(s) })
		return
	}
	if s.process == nil {
		sup.launch(s)
	}
	if s.process.Start() {
		s.began = sup.Kernel.Now()
		sup.Emit(&trace.Event{Type: trace.TypeManagerStart, Actor: s.actor})
	}
}

func (sup *Supervisor) launch(s *slot) {
	s.lives++
	config, life := sup.Peer, s.lives
	config.Actor, config.Crash = s.actor, func(down time.Duration) {
		if s.process != nil && s.lives == life {
			sup.stop(s, "crash", down)
		}
	}
	s.peer = sup.Network.Join(config)
	s.process = sup.Launch(Launch{Peer: s.peer, Life: life, Exited: func(err error) { sup.exited(s, err) }})
}

// stop kills a slot's process, and starts the next one after down.
func (sup *Supervisor) stop(s *slot, why string, down time.Duration) {
	s.worked = s.working()
	s.process.Kill()
	s.process, s.stopping, s.downUntil = nil, false, sup.Kernel.Now()+down
	sup.Emit(&trace.Event{Type: trace.TypeManagerStop, Actor: s.actor, Message: why})
	sup.Kernel.After(0, func() {
		if sup.started {
			sup.start(s)
		}
	})
}

// Restart stops the leader, or else any process, and keeps it away for down. It
// reports whether that had an effect.
func (sup *Supervisor) Restart(_ string, down time.Duration, graceful bool) bool {
	index := slices.IndexFunc(sup.slots, func(s *slot) bool { return s.process != nil && s.process.Leads() })
	if index < 0 {
		index = max(0, slices.IndexFunc(sup.slots, func(s *slot) bool { return s.process != nil }))
	}
	switch s := sup.slots[index]; {
	case s.process == nil:
		before := max(s.downUntil, sup.Kernel.Now())
		s.downUntil = max(before, sup.Kernel.Now()+down)
		return s.downUntil > before
	case graceful && sup.started:
		peer := s.peer
		s.stopping, s.down = true, down
		s.process.Terminate()
		sup.Kernel.After(terminationGrace, func() { peer.Crash(down) })
	default:
		sup.stop(s, "crash", down)
	}
	return true
}

func (sup *Supervisor) exited(s *slot, err error) {
	var frames []string
	kind, now := "manager-exit", sup.Kernel.Now()
	if panicked, ok := errors.AsType[*stack.Panic](err); ok {
		kind, frames = "panic", panicked.Frames
	}
	// A first Setup that fails unprovoked is a fault of the harness or of the scenario's config.
	if errors.As(err, new(SetupError)) && !s.stopping && (errors.Is(err, input.ErrBad) || s.lives == 1 && !s.peer.Disturbed) {
		if frames != nil {
			err = fmt.Errorf("%w%s", err, stack.Indent(frames))
		}
		sup.Kernel.Stop(err)
		return
	}
	if s.stopping && frames == nil {
		sup.stop(s, "graceful", s.down)
		return
	}
	s.lastExit = cmp.Or(err, errors.New("the manager stopped with no error"))
	if now-s.began >= backoffForgotten {
		s.exits = 0
	}
	backoff := min(firstBackoff<<min(s.exits, 10), longestBackoff)
	if s.exits++; s.exits == 1 || frames != nil {
		sup.Report(trace.Finding{
			Kind: kind, Broken: frames != nil, AtSeconds: now.Seconds(), Evidence: frames,
			Message: fmt.Sprintf("%s ended by itself, and was restarted as a kubelet would: %v", s.actor, s.lastExit),
		})
	}
	sup.stop(s, s.lastExit.Error(), backoff)
}

// Idle says why no process is at work, or which one is in a crash loop, and is
// empty if all is well. Invariants hold all too easily for a controller that is not running.
func (sup *Supervisor) Idle() string {
	var states []string
	now, working := sup.Kernel.Now(), false
	for _, s := range sup.slots {
		switch {
		case s.exits > 0 && (s.process == nil || now-s.began < backoffForgotten && s.exits > 1 ||
			!s.working() && !strings.Contains(s.lastExit.Error(), "leader election lost")):
			return fmt.Sprintf("%s has not recovered from ending by itself: %v", s.actor, s.lastExit)
		case s.process == nil:
			states = append(states, fmt.Sprintf("%s is down until %s", s.actor, trace.Clock(s.downUntil)))
		case s.working(), s.worked && s.began == now: // the run holds nothing of a successor that starts now
			working = true
		default:
			state := fmt.Sprintf("%s has waited since %s for %s", s.actor, trace.Clock(s.began), s.process.Awaits())
			if refusal := s.peer.LastRefusal; refusal != nil {
				state += fmt.Sprintf(" (the last refusal, at %s: %s)", trace.Clock(refusal.At), refusal.Call.Error)
			}
			states = append(states, state)
		}
	}
	if working {
		return ""
	}
	return strings.Join(states[:min(len(states), 3)], "; ")
}
