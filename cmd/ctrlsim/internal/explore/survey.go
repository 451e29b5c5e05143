package explore

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// maxSurveyed bounds the calls and changes of a survey, and so the memory that a hot loop costs.
const maxSurveyed = 400_000

// survey is what the trace of a run shows of the places for faults.
type survey struct {
	// duration is the length of the run, and reach how far the survey has followed it.
	duration, reach time.Duration
	// calls and changes are in the order of time. Sites holds the same calls, apart by what they are for.
	calls   []*call
	sites   [][]*call
	changes []*change
	// watched has the time from which each program watches each kind.
	watched map[target]time.Duration
	// wakings are the work queues' adds.
	wakings []waking
	// strangers are the kinds that the scenario cannot name, as a program has made their CRDs.
	strangers []string
}

// waking is a reason for a reconcile.
type waking struct {
	at      time.Duration
	actor   string
	trigger trace.Ref
}

// surveyor reads a trace into a survey.
type surveyor struct {
	survey
	// knows reports whether the scenario can name a kind, and known remembers its answers.
	knows  func(kind string) bool
	known  map[string]bool
	step   string
	starts map[int64]trace.Event
	last   map[int64]*call
	// pending is each actor's latest change of an object, until its call is answered.
	pending map[actorsObject]*change
	// generated has the objects whose names the API server has drawn.
	generated map[trace.Ref]bool
	// working has the processes that have begun to reconcile.
	working map[string]bool
}

type actorsObject struct {
	actor  string
	object trace.Ref
}

func readSurvey(r io.Reader, knows func(kind string) bool) (*survey, error) {
	s := &surveyor{
		survey: survey{watched: map[target]time.Duration{}}, knows: knows, known: map[string]bool{},
		starts: map[int64]trace.Event{}, last: map[int64]*call{}, pending: map[actorsObject]*change{},
		generated: map[trace.Ref]bool{}, working: map[string]bool{},
	}
	for e, err := range trace.Read(r) {
		if err != nil {
			return nil, err
		}
		if e.Run != nil {
			s.duration, s.reach = e.Run.Duration, e.Run.Duration
		}
		if e.At >= s.duration || len(s.calls)+len(s.changes) >= maxSurveyed {
			s.reach = min(e.At, s.duration)
			break
		}
		s.observe(e)
	}
	s.count()
	s.markSetUp()
	s.sites = bySite(s.calls)
	return &s.survey, nil
}

func (s *surveyor) observe(e *trace.Event) {
	switch {
	case e.Type == trace.TypeStep && !e.ByReaction():
		s.step = e.Name
	case e.Type == trace.TypeManagerStart:
		s.working[e.Actor] = false
	case e.Type == trace.TypeEnqueue && len(s.wakings) < maxSurveyed:
		s.wakings = append(s.wakings, waking{e.At + e.Delay, e.Actor, e.Trigger})
	case e.Type == trace.TypeReconcileStart:
		s.starts[e.Reconcile], s.working[e.Actor] = *e, true
	case e.Type == trace.TypeReconcileEnd:
		delete(s.starts, e.Reconcile)
		delete(s.last, e.Reconcile)
	case e.Change != nil && s.disturbable(e.Object):
		s.addChange(e)
	case e.Call != nil && (e.Call.Service != "" || s.disturbable(e.Object)):
		s.addCall(e)
	}
}

// disturbable leaves out discovery, Events, which may be lost anyway, and
// Leases, whose loss is a restart.
func (s *surveyor) disturbable(object trace.Ref) bool {
	if object.Kind == "" || object.Bookkeeping() {
		return false
	}
	kind := qualifiedKind(object.Group, object.Kind)
	if _, asked := s.known[kind]; !asked {
		if s.known[kind] = s.knows(kind); !s.known[kind] {
			s.strangers = append(s.strangers, kind)
		}
	}
	return s.known[kind]
}

func (s *surveyor) addChange(e *trace.Event) {
	c := &change{object: e.Object, actor: e.Actor, op: e.Change.Op, at: e.At, fields: changedFields(e.Change.Diff)}
	if s.changes = append(s.changes, c); e.ByManager() {
		s.pending[actorsObject{e.Actor, e.Object}] = c
	}
	if slices.Contains(c.fields, "metadata.generateName") {
		s.generated[e.Object] = true
	}
}

func (s *surveyor) addCall(e *trace.Event) {
	t := target{
		program: e.Program(), cluster: e.Object.Cluster, service: e.Call.Service, operation: e.Call.Operation,
		group: e.Object.Group, kind: e.Object.Kind, subresource: e.Call.Subresource,
	}
	if t.service == "" && t.operation == "watch" {
		if _, known := s.watched[t]; !known {
			s.watched[t] = e.At
		}
		return
	}
	start := s.starts[e.Reconcile]
	c := &call{
		target: t, object: e.Object, request: start.Object, woken: start.At, actor: e.Actor, controller: e.Controller, reconcile: e.Reconcile,
		path: endstate.PathPattern(e.Call.Path, start.Object), status: e.Call.Status, began: e.Call.Began, at: e.At, step: s.step, index: len(s.calls),
	}
	key := actorsObject{e.Actor, e.Object}
	if made := s.pending[key]; made != nil && made.at == e.At && t.writes() {
		c.change, made.by = made, c
		delete(s.pending, key)
	}
	if !s.generated[e.Object] {
		c.target.name = e.Object.Name
	}
	c.setUp = c.reconcile == 0 && t.service == "" && (!t.writes() || t.kind == "Secret" || !s.working[e.Actor])
	s.calls = append(s.calls, c)
	s.link(c)
}

// installGroups are those of the kinds that a process writes about itself.
var installGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io", "authorization.k8s.io",
}

// markSetUp adds the calls about the install, and all those of a controller that looks after
// nothing else, as a rotator of webhook certificates does.
func (s *surveyor) markSetUp() {
	installs, works, reconciles := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, c := range s.calls {
		reconciles[c.actor] = reconciles[c.actor] || c.reconcile != 0
		if c.hadEffect() && slices.Contains(installGroups, c.target.group) {
			installs[c.controller] = true
		} else if c.hadEffect() && c.target.kind != "Secret" {
			works[c.controller] = true
		}
	}
	for _, c := range s.calls {
		// Without reconciles, nothing tells a process's start from its work.
		c.setUp = c.setUp && (reconciles[c.actor] || c.target.operation == "list") ||
			slices.Contains(installGroups, c.target.group) || installs[c.controller] && !works[c.controller]
	}
}

// link joins a call to the others of its reconcile.
func (s *surveyor) link(c *call) {
	if c.reconcile == 0 {
		return
	}
	c.previous, s.last[c.reconcile] = s.last[c.reconcile], c
	for earlier := c.previous; c.hadEffect() && earlier != nil && earlier.next == nil; earlier = earlier.previous {
		earlier.next = c
	}
}

// count gives each call its place among those that a fault would choose with it. A
// delay counts calls as they leave, and the other faults as they arrive.
func (s *surveyor) count() {
	counts := map[target]tally{}
	add := func(c *call, more tally) {
		chosenBy := map[target]bool{}
		for _, t := range []target{c.target, c.target.anyName()} {
			chosenBy[t] = true
			t.program = ""
			chosenBy[t] = true
		}
		for t := range chosenBy {
			n := counts[t]
			counts[t] = tally{n.sent + more.sent, n.arrived + more.arrived, n.succeeded + more.succeeded}
		}
	}
	for _, c := range s.calls {
		c.before, c.ofKind = counts[c.target], counts[c.target.anyName()]
		if c.succeeded() {
			add(c, tally{arrived: 1, succeeded: 1})
		} else if c.status != 0 {
			add(c, tally{arrived: 1})
		}
	}
	for _, c := range slices.SortedStableFunc(slices.Values(s.calls), func(a, b *call) int { return cmp.Compare(a.began, b.began) }) {
		c.before.sent, c.ofKind.sent = counts[c.target].sent, counts[c.target.anyName()].sent
		add(c, tally{sent: 1})
	}
	slices.SortStableFunc(s.wakings, func(a, b waking) int { return cmp.Compare(a.at, b.at) })
}

// window gives a fault that is in force from one time to another, within the run.
func (s *survey) window(kind faultKind, t target, from, to, delay time.Duration) fault {
	from = from.Truncate(time.Millisecond)
	return fault{kind: kind, target: t, at: from, span: min(to.Truncate(time.Millisecond)+time.Millisecond, s.duration) - from, delay: delay}
}
