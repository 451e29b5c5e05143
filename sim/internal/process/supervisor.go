package process

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// terminationGrace is how long a kubelet waits for a container to stop.
const terminationGrace = 30 * time.Second

// lostElection is how controller-runtime and client-go's users word the exit of a
// leader that could not renew its Lease. Its successor rightly waits as a standby.
var lostElection = regexp.MustCompile(`(?i)leader ?election lost|lost lead|stopped leading`)

// Config is what a Supervisor is made of.
type Config struct {
	Kernel  *kernel.Kernel
	Network *network.Network
	Emit    func(*trace.Event)
	Report  func(trace.Finding)
	// Program is empty for the System, and Image for what runs outside the cluster.
	Program, Image string
	// Optional lets a System have nothing to run, since there are programs.
	Optional bool
	// Replicas is the number of processes to keep running outside the cluster.
	Replicas int
	// Peer describes each of them to the network, but for its Actor and Crash.
	Peer network.PeerConfig
	// Launch returns a process that sets itself up, and then waits for Start.
	Launch func(Launch) Process
}

// Supervisor looks after the processes of the System or of one program. Its methods are for tasks.
type Supervisor struct {
	Config
	slots   []*slot
	started bool
	// named counts the slots that there have been.
	named int
	// controls says that one of its processes has had a controller, and containers has
	// the namespaces and names of the containers that they ran in.
	controls   bool
	containers []cri.ID
}

// slot is one Pod, in which one process follows another.
type slot struct {
	actor string
	// container is nil outside the cluster.
	container *container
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
	for range config.Replicas {
		sup.addSlot()
	}
	return sup
}

func (sup *Supervisor) addSlot() *slot {
	s := &slot{actor: fmt.Sprint(trace.ManagerActor, sup.named)}
	if sup.Program != "" {
		s.actor = fmt.Sprint(sup.Program, "/", sup.named)
	}
	sup.named++
	sup.slots = append(sup.slots, s)
	return s
}

func (sup *Supervisor) removeSlot(s *slot) {
	sup.slots = slices.DeleteFunc(sup.slots, func(other *slot) bool { return other == s })
}

// Start gives each process a task, so that they are not set up side by side:
// managers in one process share their package-level state.
func (sup *Supervisor) Start() {
	sup.started = true
	for _, s := range sup.slots {
		if s.container == nil {
			sup.Kernel.After(0, func() { sup.start(s) })
		}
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
	if !sup.started && len(sup.slots) > 0 && sup.slots[0].process == nil {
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
		e := &trace.Event{Type: trace.TypeManagerStart, Actor: s.actor}
		if c := s.container; c != nil {
			e.Object = trace.Ref{Kind: "Pod", Namespace: c.Namespace, Name: c.Pod}
		}
		sup.Emit(e)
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
	launch := Launch{Peer: s.peer, Life: life, Exited: func(err error) { sup.exited(s, err) }}
	if s.container != nil {
		launch.Container = &s.container.Container
	}
	s.process = sup.Launch(launch)
}

// stop kills a slot's process, and has the next one start after down.
func (sup *Supervisor) stop(s *slot, why string, down time.Duration) {
	sup.end(s, why, cri.Ending{Code: exitKilled, Down: &down})
	s.downUntil = sup.Kernel.Now() + down
	if s.container == nil {
		sup.Kernel.After(0, func() {
			if sup.started {
				sup.start(s)
			}
		})
	}
}

func (sup *Supervisor) end(s *slot, why string, ending cri.Ending) {
	s.worked, sup.controls = s.working(), sup.controls || s.process.Controls()
	s.process.Kill()
	s.process, s.stopping, s.downUntil = nil, false, 0
	sup.Emit(&trace.Event{Type: trace.TypeManagerStop, Actor: s.actor, Message: why})
	if c := s.container; c != nil {
		sup.Kernel.After(0, func() { c.Ended(ending) })
	}
}

// restart stops the leader, or else any process, and keeps it away for down. It
// reports whether that had an effect.
func (sup *Supervisor) restart(down time.Duration, graceful bool) bool {
	if len(sup.Up()) == 0 && (sup.Image != "" || len(sup.slots) == 0) {
		return false
	}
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
	kind := "manager-exit"
	if panicked, ok := errors.AsType[*stack.Panic](err); ok {
		kind, frames = "panic", panicked.Frames
	}
	if sup.Optional && errors.Is(err, ErrNothingToRun) {
		sup.end(s, "it has nothing to run", cri.Ending{})
		sup.removeSlot(s)
		return
	}
	// A first Setup that fails unprovoked is a fault of the harness or of the scenario's config.
	if errors.As(err, new(SetupError)) && !s.stopping && (errors.Is(err, input.ErrBad) || s.lives == 1 && !s.peer.Disturbed) {
		if frames != nil {
			err = fmt.Errorf("%w%s", err, stack.Indent(frames))
		}
		sup.Kernel.Stop(err)
		return
	}
	var ending cri.Ending
	if exit, ok := errors.AsType[*ExitError](err); ok {
		ending.Code, ending.Message = int32(exit.Code), exit.LastWords
	}
	c := s.container
	switch {
	case frames != nil:
	case s.stopping:
		sup.stop(s, "graceful", s.down)
		return
	case c != nil && c.terminating:
		sup.end(s, "graceful", ending)
		return
	case c != nil && c.Task && ending.Code == 0:
		sup.end(s, "it has finished", ending)
		sup.removeSlot(s)
		return
	}
	backoff := sup.failed(s, kind, cmp.Or(err, errors.New("the manager stopped with no error")), frames)
	if c != nil {
		sup.end(s, s.lastExit.Error(), ending)
	} else {
		sup.stop(s, s.lastExit.Error(), backoff)
	}
}

// failed counts an exit against a slot, and returns the back-off before its next start.
func (sup *Supervisor) failed(s *slot, kind string, err error, frames []string) time.Duration {
	now := sup.Kernel.Now()
	if s.lastExit = err; now-s.began >= cri.HealthyRun {
		s.exits = 0
	}
	if s.exits++; s.exits == 1 || frames != nil {
		sup.Report(trace.Finding{
			Kind: kind, Broken: frames != nil, AtSeconds: now.Seconds(), Evidence: frames,
			Message: fmt.Sprintf("%s ended by itself, and was restarted as a kubelet would: %v", s.actor, s.lastExit),
		})
	}
	return cri.Backoff(s.exits)
}

// idle says why no process is at work, or which one is in a crash loop, and is
// empty if all is well. Invariants hold all too easily for a controller that is not running.
func (sup *Supervisor) idle() string {
	var states []string
	now, working := sup.Kernel.Now(), false
	for _, s := range sup.slots {
		switch {
		case s.exits > 0 && (s.process == nil || now-s.began < cri.HealthyRun && s.exits > 1 ||
			!s.working() && !lostElection.MatchString(s.lastExit.Error())):
			return fmt.Sprintf("%s has not recovered from ending by itself: %v", s.actor, s.lastExit)
		case s.process == nil && s.downUntil < now:
			states = append(states, s.actor+" is down")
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
