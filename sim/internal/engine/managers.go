package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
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

// managers is the controller's Deployment.
type managers struct {
	slots   []*slot
	started bool

	// mutex guards all, which has each Env of the run, for goroutines that reach
	// the network without one.
	mutex sync.Mutex
	all   []*Env
}

// slot is one Pod, in which one replica follows another.
type slot struct {
	actor string
	// env is nil while the slot is down.
	env   *Env
	lives int
	began time.Duration
	// downUntil is the earliest time for the next start.
	downUntil time.Duration
	// stopping says that the replica was asked to stop, and is to stay away for down.
	stopping bool
	// worked says that the last replica was at work when it was stopped.
	worked bool
	down   time.Duration
	// exits counts the replicas in a row that ended by themselves, the last with lastExit.
	exits    int
	lastExit error
}

func (r *run) newManagers() {
	for i := range max(r.Plan.Cluster.Replicas, 1) {
		r.managers.slots = append(r.managers.slots, &slot{actor: fmt.Sprint(trace.ManagerActor, i)})
	}
}

// startManagers gives each replica a task, so that their Setups do not run side
// by side: here they share their package-level state.
func (r *run) startManagers() {
	r.managers.started = true
	for _, s := range r.managers.slots {
		r.scheduler.After(0, func() { r.startManager(s) })
	}
}

func (r *run) startManager(s *slot) {
	if r.scheduler.Now() < s.downUntil {
		r.scheduler.At(s.downUntil, func() { r.startManager(s) })
		return
	}
	if s.env == nil {
		r.buildManager(s)
	}
	if s.env.replica.Start() {
		s.began = r.scheduler.Now()
		r.emit(&trace.Event{Type: trace.TypeManagerStart, Actor: s.actor})
	}
}

func (r *run) buildManager(s *slot) {
	s.lives++
	env := &Env{run: r, user: r.managerUser()}
	env.replica = r.world.New(replica.Config{
		Actor:     s.actor,
		Identity:  fmt.Sprintf("%s_%d", s.actor, s.lives),
		Namespace: r.Files.ServiceAccount.Namespace,
		Scheme:    r.System.Scheme,
		Rest:      env.restConfig(),
		Options: func(options *manager.Options, config *rest.Config) error {
			return r.System.Options(options, config, env)
		},
		Setup: func(ctx context.Context, mgr manager.Manager) error {
			if err := r.System.Setup(ctx, mgr, env); err != nil {
				return err
			}
			if env.replica.Empty() {
				return input.Errorf("system %q adds no controller, runnable or webhook to the manager, so a run would test nothing", r.System.Name)
			}
			env.replica.Park("set up", r.metrics.begin)
			return nil
		},
		Exited: func(err error) { r.exited(s, err) },
		Panicked: func(path string, panicked *replica.Panic) {
			r.judge.Report(judge.Finding{
				Kind: "panic", Broken: true, AtSeconds: r.scheduler.Now().Seconds(), Evidence: panicked.Frames,
				Message: fmt.Sprintf("the webhook %s panicked: %s", path, panicked.Value),
			})
		},
	})
	s.env = env
	r.register(env)
	env.replica.Build()
}

func (r *run) register(env *Env) {
	r.managers.mutex.Lock()
	defer r.managers.mutex.Unlock()
	r.managers.all = append(r.managers.all, env)
}

// stopManager kills a slot's replica, and starts the next one after down.
func (r *run) stopManager(s *slot, why string, down time.Duration) {
	// What dying goroutines log and draw depends on which of them runs first.
	r.muteGlobalLogs()
	s.worked = s.env.replica.Awaits() == ""
	s.env.replica.Kill()
	s.env, s.stopping, s.downUntil = nil, false, r.scheduler.Now()+down
	r.emit(&trace.Event{Type: trace.TypeManagerStop, Actor: s.actor, Message: why})
	r.scheduler.After(0, func() {
		r.box.LogTo(r.world.Logs.Global())
		r.box.Reseed(r.key.With(s.actor).Int(int64(s.lives)))
		if r.managers.started {
			r.startManager(s)
		}
	})
}

// crash kills the replica of env, if it is still running.
func (r *run) crash(env *Env, down time.Duration) {
	for _, s := range r.managers.slots {
		if s.env == env {
			r.stopManager(s, "crash", down)
		}
	}
}

// exited handles a replica whose process would have ended by itself.
func (r *run) exited(s *slot, err error) {
	var frames []string
	kind := "manager-exit"
	if panicked := new(replica.Panic); errors.As(err, &panicked) {
		kind, frames = "panic", panicked.Frames
	}
	// A first Setup that fails unprovoked is a fault of the harness or of the scenario's config.
	// A name that is taken is the controller's own, and stops it in production too.
	if errors.As(err, new(replica.SetupError)) && !s.stopping && !replica.NameTaken(err) && (errors.Is(err, input.ErrBad) || s.lives == 1 && !s.env.disturbed) {
		if frames != nil {
			err = fmt.Errorf("%w%s", err, stack.Indent(frames))
		}
		r.scheduler.Stop(err)
		return
	}
	if s.stopping && frames == nil {
		r.stopManager(s, "graceful", s.down)
		return
	}
	s.lastExit = cmp.Or(err, errors.New("the manager stopped with no error"))
	if r.scheduler.Now()-s.began >= backoffForgotten {
		s.exits = 0
	}
	backoff := min(firstBackoff<<min(s.exits, 10), longestBackoff)
	if s.exits++; s.exits == 1 || frames != nil {
		r.judge.Report(judge.Finding{
			Broken:    frames != nil,
			Kind:      kind,
			Message:   fmt.Sprintf("%s ended by itself, and was restarted as a kubelet would: %v", s.actor, s.lastExit),
			AtSeconds: r.scheduler.Now().Seconds(),
			Evidence:  frames,
		})
	}
	r.stopManager(s, s.lastExit.Error(), backoff)
}

// working reports whether a manager is up, with its controllers started.
func (r *run) working() bool {
	return slices.ContainsFunc(r.managers.slots, func(s *slot) bool { return s.env != nil && s.env.replica.Awaits() == "" })
}

// judgeManagers fails a run that ends with no manager at work, or with one in a
// crash loop. Invariants hold all too easily for a controller that is not running.
func (r *run) judgeManagers() {
	const check, expected = "manager-runs", "a manager is up at the end, with its controllers started"
	r.reportUnusedWebhooks()
	var states []string
	restarted := false
	for _, s := range r.managers.slots {
		switch {
		case s.exits > 0 && (s.env == nil || r.scheduler.Now()-s.began < backoffForgotten && s.exits > 1 ||
			s.env.replica.Awaits() != "" && !strings.Contains(s.lastExit.Error(), "leader election lost")):
			r.judge.Fail(check, expected, fmt.Sprintf("%s has not recovered from ending by itself: %v", s.actor, s.lastExit))
		case s.env != nil && s.worked && s.began == r.scheduler.Now():
			restarted = true // at the last instant, so that the run holds nothing of this replica
		case s.env == nil:
			states = append(states, fmt.Sprintf("%s is down until %s", s.actor, trace.Clock(s.downUntil)))
		default:
			state := fmt.Sprintf("%s has waited since %s for %s", s.actor, trace.Clock(s.began), s.env.replica.Awaits())
			if refusal := s.env.lastRefusal; refusal != nil {
				state += fmt.Sprintf(" (the last refusal, at %s: %s)", trace.Clock(refusal.At), refusal.Call.Error)
			}
			states = append(states, state)
		}
	}
	if !r.working() && !restarted {
		r.judge.Fail(check, expected, strings.Join(states[:min(len(states), 3)], "; "))
	}
}
