package run

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/realcluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/controlplane"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/program"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

// probeTime is how long the reconciles that look for a lost wake-up may take.
const probeTime = time.Minute

// run holds the parts of one run. Only the kernel's tasks touch it.
type run struct {
	*Spec
	box  *sandbox.Sandbox
	real *realcluster.Cluster
	// binaries has that of each program, and lacks the figures that one of them cannot give.
	binaries []gobuild.Binary
	lacks    []string
	// controlPlane is empty unless the real one runs.
	controlPlane []controlplane.Component
	// scratch holds the programs' files.
	scratch string

	kernel  *kernel.Kernel
	stream  *kernel.Stream
	network *network.Network
	// cluster is the main one of clusters.
	cluster   *cluster.Cluster
	clusters  cluster.Set
	services  *services.Services
	metrics   *replica.Metrics
	system    *system
	programs  *program.Host
	processes *process.Supervisors
	timeline  *timeline.Timeline
	judge     *judge.Judge
	// test is the Go test that drives the run, or nil.
	test *network.Peer

	begun bool
	// news says that the judge may have something new to ask for.
	news bool
	// alarm is the earliest time for which a task that advances the judge is scheduled.
	alarm   time.Duration
	outcome *Outcome
}

// compile makes what needs no kernel, and so finds the mistakes that only a
// service's model or the compiled checks can show.
func (r *run) compile() (err error) {
	if r.services, err = services.Open(r.Plan, r.System.Models); err != nil {
		return err
	}
	r.metrics = replica.NewMetrics(r.Plan)
	sources := judge.Sources{
		Operations: r.services.Operations, Lacks: r.lacks,
		Disturbed: func() (time.Duration, bool) { return r.network.Faults.Disturbed(r.kernel.Now()) },
		List: func(o scenario.Objects) []map[string]any {
			return r.clusters.Get(o.Cluster).List(o.Kind.GroupResource(), o.Namespace)
		},
	}
	sources.State, sources.Metric, sources.Measures = r.services.State, r.metric, map[string]judge.GoMeasure{}
	for name, newMeasure := range r.System.Measures {
		sources.Measures[name] = newMeasure()
	}
	if r.stream != nil && (r.Options.Trace != nil || r.Options.Observe != nil) {
		sources.Emit = r.stream.Record
	}
	if r.judge, err = judge.New(r.Plan, sources); err != nil {
		return err
	}
	return timeline.Check(r.Plan, r.services)
}

func (r *run) metric(name string, labels map[string]string) (float64, error) {
	sum, err := r.metrics.Value(name, labels)
	return sum + r.programs.Metric(name, labels), err
}

// play runs the scenario to its end, and judges it.
func (r *run) play(k *kernel.Kernel) (err error) {
	end := r.Plan.Duration
	if until := r.Options.Until; until != nil {
		if end = *until; end < 0 || end > r.Plan.Duration {
			return input.Errorf("--until %s is outside the scenario, which lasts %s", trace.Clock(end), trace.Clock(r.Plan.Duration))
		}
	}
	r.kernel, r.stream, r.alarm = k, kernel.NewStream(k, r.Options.Trace), math.MaxInt64
	if err := r.compile(); err != nil {
		return err
	}
	r.network = network.New(k, r.stream.Emit)
	r.system = newSystem(r)
	r.processes = &process.Supervisors{All: []*process.Supervisor{r.system.processes}}
	r.programs = newPrograms(r)
	k.Backend, k.Settle = r.Options.Backend, r.settle
	r.stream.Observe, r.stream.Culprit = r.Options.Observe, r.culprit
	r.stream.Logs = func() []*trace.Event { return append(r.system.host.Logs.Take(), r.programs.TakeLogs()...) }
	r.stream.Judge = func(e *trace.Event) error {
		r.news = true
		return r.judge.Observe(e)
	}
	// A trace is most wanted when the run could not finish.
	defer func() { err = cmp.Or(err, r.stream.Flush()) }()

	r.stream.Emit(&trace.Event{Type: trace.TypeRun, Run: &trace.Run{
		APIVersion: trace.APIVersion, Scenario: r.Plan.Name, Description: r.Plan.Description, Variant: r.Plan.Variant,
		Seed: r.Options.Seed, Set: r.Options.Set, Start: r.Plan.Start, Duration: end, Partial: r.Options.Until != nil, Caches: true,
	}})
	k.At(0, func() { k.StopOn(r.begin()) })
	if err := k.Run(end); err != nil {
		return err
	}
	if !r.begun {
		return errors.New("the run ended before the steps at 0s were done")
	}
	return r.finish(k.Now(), end < r.Plan.Duration)
}

// begin fills the cluster, and starts the processes.
func (r *run) begin() (err error) {
	aboutCRDs := func(o scenario.Objects) bool { return o.Kind != nil && o.Kind.Group == apiextensionsv1.GroupName }
	config := cluster.Config{
		Cluster: r.Plan.Cluster, Kernel: r.kernel, Network: r.network, Emit: r.stream.Emit, Traced: r.stream.Traced(),
		CRDs: slices.Concat(r.Files.CRDs, r.Plan.FallbackCRDs), Manager: r.system.processes.Peer.User.Name, Webhook: r.system.review, Real: r.real,
		TraceCRDs: slices.ContainsFunc(r.Plan.Measures, func(m scenario.Measure) bool { return aboutCRDs(m.Objects) }) ||
			slices.ContainsFunc(r.Plan.Reactions, func(reaction scenario.Reaction) bool { return aboutCRDs(reaction.When) }),
	}
	if len(r.Plan.Programs) > 0 {
		config.Runtime, config.Authority, config.ServesWebhook = r.processes, r.programs.Authority, r.system.serves
		config.CertManager = !slices.ContainsFunc(r.Plan.Programs, isCertManager)
	}
	if r.clusters, err = cluster.OpenSet(config, r.Plan.Clusters, r.Files.CRDs); err != nil {
		return err
	}
	r.cluster = r.clusters[0]
	r.programs.Cluster = r.cluster
	r.services.Join(r.kernel, r.network)
	r.timeline = timeline.New(timeline.Config{
		Plan: r.Plan, Kernel: r.kernel, Network: r.network, Clusters: r.clusters, Services: r.services, Processes: r.processes,
		Emit: r.stream.Emit, Fail: r.judge.Fail,
	})
	for _, step := range []func() error{r.system.install, r.timeline.Begin, r.judge.Begin} {
		if err := step(); err != nil {
			return err
		}
	}
	r.begun, r.news = true, true
	r.startControlPlane()
	r.processes.Begin()
	if r.Options.Drive != nil {
		r.test = drive(r)
	}
	return nil
}

// emitForProcess takes the events of controllers and their queues.
func (r *run) emitForProcess(e *trace.Event) {
	r.clusters.PlaceTrigger(e)
	r.stream.Emit(e)
}

// settle runs between any two tasks. It hands the timeline what the judge has found due.
func (r *run) settle() bool {
	if r.system.host.Settle() {
		return true
	}
	if r.news {
		r.news = false
		for _, trigger := range r.judge.Due() {
			r.kernel.StopOn(r.timeline.Trigger(trigger))
		}
		r.setAlarm()
	}
	return false
}

// setAlarm makes sure that the judge looks again when time alone may change its mind.
func (r *run) setAlarm() {
	now, next := r.kernel.Now(), r.alarm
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
	r.kernel.At(next, func() {
		if r.alarm == next {
			r.alarm = math.MaxInt64
			r.kernel.StopOn(r.judge.Advance(r.kernel.Now()))
			r.news = true
		}
	})
}

func (r *run) finish(now time.Duration, early bool) error {
	if err := r.judge.Advance(now); err != nil {
		return err
	}
	blocked := process.BlockedAt(now, r.running())
	if r.Options.Dump != nil {
		if err := r.clusters.Dump(r.Options.Dump); err != nil {
			return err
		}
	}
	if err := r.judge.End(now); err != nil {
		return err
	}
	if !early {
		if err := r.judgeEnd(); err != nil {
			return err
		}
	}
	hash := r.stream.End()
	log, startup := r.programs.LastLines()
	// Time goes on, with nothing recorded, for the blocked reconciles to return. A real clock has no time for that.
	overtime := !early && r.kernel.Virtual()
	r.system.host.MuteLogs()
	for limit := r.kernel.Now() + process.Overtime; overtime && r.kernel.Now() < limit && blocked.Pending(); {
		if err := r.kernel.Run(r.kernel.Now() + time.Second); err != nil {
			return err
		}
	}
	for _, finding := range blocked.Findings(overtime) {
		r.judge.Report(finding)
	}
	verdict, err := r.judge.Finish(now, early)
	r.outcome = &Outcome{Verdict: verdict, TraceHash: hash, Lacks: r.lacks, Log: log, StartupLines: startup}
	return err
}

// judgeEnd asks each part whether the run has tested what it says. Then it puts the
// scenario to rest, and looks for a lost wake-up if that is wanted.
func (r *run) judgeEnd() error {
	r.timeline.RequireEffects()
	for _, c := range r.clusters {
		c.RequireRulesUsed(r.judge.Fail)
	}
	if idle := r.idle(); idle != "" {
		r.judge.Fail("manager-runs", "a manager is up at the end, with its controllers started", idle)
	}
	if err := cmp.Or(r.services.CheckNames(), r.system.finish(), r.metrics.CheckNames(r.programs.Described())); err != nil {
		return err
	}
	if err := r.clusters.CheckOmissions(); err != nil {
		return err
	}
	r.timeline.End()
	if r.network.Disarm(); r.test != nil {
		r.test.Kill()
	}
	probed := false
	for _, p := range r.processes.Up() {
		probed = r.Plan.Findings["lost-wakeup"] == "fail" && p.Probe() || probed
	}
	if !probed {
		return nil
	}
	return r.kernel.Run(r.kernel.Now() + probeTime)
}

func (r *run) running() (all []process.Reconcile) {
	for _, p := range r.processes.Up() {
		all = append(all, p.Running()...)
	}
	return all
}

// culprit shows the oldest reconcile in progress, if there is one.
func (r *run) culprit() string {
	for _, running := range r.running() {
		if len(running.Frames) > 0 {
			return fmt.Sprintf("\n\n  %s is reconciling %s:%s", running.Controller, running.Object, stack.Indent(running.Frames))
		}
	}
	return ""
}
