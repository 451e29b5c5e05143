package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/fault"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
	"github.com/ctrlsim/ctrlsim/sim/internal/scheduler"
	"github.com/ctrlsim/ctrlsim/sim/internal/service"
)

// probeTime is how long the reconciles that look for a lost wake-up may take.
const probeTime = time.Minute

// run is the state of one run. Unless a field says otherwise, only the
// scheduler's tasks touch it.
type run struct {
	*Spec
	key       chance.Key
	box       *sandbox.Sandbox
	scheduler *scheduler.Scheduler
	world     *replica.World
	abandoned func() bool

	cluster  cluster
	actors   *actors.Actors
	services *service.Services
	faults   fault.Set
	judge    *judge.Judge
	metrics  *prometheusMetrics

	stream   stream
	timeline timeline
	managers managers
	calls    calls
	// alarm is the earliest time for which a task that advances the judge is scheduled.
	alarm time.Duration
}

func newRun(spec *Spec, box *sandbox.Sandbox, virtual bool) *run {
	r := &run{Spec: spec, key: chance.Seed(spec.Options.Seed), box: box, alarm: math.MaxInt64}
	r.scheduler = scheduler.New(r.key.With("order"), virtual)
	r.scheduler.Settle = r.settle
	r.world = &replica.World{Scheduler: r.scheduler, Key: r.key.With("caches"), Emit: r.emit}
	r.openStream()
	return r
}

// play runs the scenario to its end, and judges it.
func (r *run) play(openCluster func() error) (outcome *Outcome, err error) {
	// A trace is most wanted when the run could not finish.
	defer func() { err = cmp.Or(err, r.closeStream()) }()
	end := r.Plan.Duration
	if until := r.Options.Until; until != nil {
		if end = *until; end < 0 || end > r.Plan.Duration {
			return nil, input.Errorf("--until %s is outside the scenario, which lasts %s", trace.Clock(end), trace.Clock(r.Plan.Duration))
		}
	}
	if err := r.open(); err != nil {
		return nil, err
	}
	r.box.Reseed(r.key)
	r.box.LogTo(r.world.Logs.Global())
	r.box.Connect(sandbox.Network{Route: r.route, Everyone: !r.scheduler.Virtual()})
	r.emit(&trace.Event{Type: trace.TypeRun, Run: &trace.Run{
		APIVersion: trace.APIVersion, Scenario: r.Plan.Name, Description: r.Plan.Description, Variant: r.Plan.Variant,
		Seed: r.Options.Seed, Set: r.Options.Set, Start: r.Plan.Start, Duration: end, Partial: r.Options.Until != nil,
	}})
	r.scheduler.At(0, func() { r.stopOn(r.begin(openCluster)) })
	if err := r.scheduler.Run(end); err != nil {
		return nil, err
	}
	return r.finish(r.scheduler.Now(), end < r.Plan.Duration)
}

// open makes what needs no cluster, and so finds the mistakes that only a
// service's model or the compiled checks can show.
func (r *run) open() (err error) {
	if r.services, err = service.Open(r.Plan, r.System.Models); err != nil {
		return err
	}
	r.metrics = newPrometheusMetrics(r.Plan)
	sources := judge.Sources{
		Operations: r.services.Operations,
		Disturbed:  func() (time.Duration, bool) { return r.faults.Disturbed(r.scheduler.Now()) },
	}
	sources.State, sources.Metric, sources.Measures = r.services.State, r.metrics.value, map[string]judge.GoMeasure{}
	for name, newMeasure := range r.System.Measures {
		sources.Measures[name] = newMeasure()
	}
	if r.scheduler != nil && (r.Options.Trace != nil || r.Options.Observe != nil) {
		sources.Emit = r.record
	}
	if r.judge, err = judge.New(r.Plan, sources); err != nil {
		return err
	}
	return r.checkSteps()
}

// Validate finds the mistakes in a spec that can be found without running it.
func Validate(spec *Spec) error {
	r := &run{Spec: spec}
	return r.open()
}

// begin fills the cluster, and starts the managers.
func (r *run) begin(openCluster func() error) error {
	if err := openCluster(); err != nil {
		return err
	}
	if err := r.install(); err != nil {
		return err
	}
	r.newManagers()
	if err := r.beginTimeline(); err != nil {
		return err
	}
	if err := r.judge.Begin(); err != nil {
		return err
	}
	r.stream.changed = true
	r.startManagers()
	r.startDriver()
	return nil
}

func (r *run) finish(now time.Duration, early bool) (*Outcome, error) {
	if !r.managers.started {
		return nil, errors.New("the run ended before the steps at 0s were done")
	}
	if err := r.judge.Advance(now); err != nil {
		return nil, err
	}
	blocked := r.blocked()
	if err := cmp.Or(r.dump(), r.judge.End(now)); err != nil {
		return nil, err
	}
	if !early {
		r.judgeEffects()
		r.judgeManagers()
		if err := cmp.Or(r.services.CheckNames(), r.checkConfigRead(), r.metrics.checkNames(), r.checkOmissions()); err != nil {
			return nil, err
		}
	}
	if !early && (r.Options.Probe || r.Plan.Findings["lost-wakeup"] == "fail") {
		if err := r.probe(); err != nil {
			return nil, err
		}
	}
	r.record(&trace.Event{Type: trace.TypeEnd, At: r.scheduler.Now()})
	if !early {
		if err := r.playOvertime(blocked); err != nil {
			return nil, err
		}
	}
	r.reportBlocked(blocked, !early && r.scheduler.Virtual())
	verdict, err := r.judge.Finish(now, early)
	if err != nil {
		return nil, err
	}
	return &Outcome{Verdict: verdict, TraceHash: r.stream.hash.String()}, nil
}

// rest ends the timeline and its faults.
func (r *run) rest() {
	r.faults, r.timeline.over = fault.Set{}, true
	for _, env := range r.managers.all {
		if env.driver {
			env.replica.Kill()
		}
	}
}

// probe reconciles everything once more, with the scenario at rest.
func (r *run) probe() error {
	r.rest()
	probed := false
	for _, s := range r.managers.slots {
		if s.env != nil && s.env.replica.Probe() {
			probed = true
		}
	}
	if !probed {
		return nil
	}
	return r.scheduler.Run(r.scheduler.Now() + probeTime)
}

// close kills what is left.
func (r *run) close() {
	r.muteGlobalLogs()
	for _, env := range r.managers.all {
		env.replica.Kill()
	}
	r.scheduler.Close()
	r.metrics.close()
}

func (r *run) muteGlobalLogs() { r.box.LogTo((*replica.Logs)(nil).Global()) }

// settle runs between any two tasks.
func (r *run) settle() bool {
	if r.abandoned() {
		r.scheduler.Stop(errAbandoned)
		return true
	}
	if r.world.Settle() {
		return true
	}
	if r.stream.changed {
		r.stream.changed = false
		r.scheduleTriggers()
		r.setAlarm()
	}
	return false
}

// setAlarm makes sure that the judge looks again when time alone may change its mind.
func (r *run) setAlarm() {
	now, next := r.scheduler.Now(), r.alarm
	if at, ok := r.judge.NextWake(now); ok && at > now {
		next = min(next, at)
	}
	if at, ok := r.services.NextChange(time.Now()); ok {
		next = min(next, now+time.Until(at))
	}
	if next == r.alarm {
		return
	}
	r.alarm = next
	r.scheduler.At(next, func() {
		if r.alarm == next {
			r.alarm = math.MaxInt64
			r.stopOn(r.judge.Advance(r.scheduler.Now()))
			r.stream.changed = true
		}
	})
}

// stopOn ends the run if there is an error. Any goroutine may call it.
func (r *run) stopOn(err error) {
	if err != nil {
		r.scheduler.Stop(err)
	}
}

// unmodelled ends the run, and returns why. Any goroutine may call it.
func (r *run) unmodelled(what string) error {
	err := errors.New("not modelled: " + what)
	if r.Options.Backend != "" {
		err = fmt.Errorf("the %s backend cannot do this: %s", r.Options.Backend, what)
	}
	r.scheduler.Stop(err)
	return err
}
