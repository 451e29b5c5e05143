package measure_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var format = scenario.NewFormat(scenario.Vocabulary{Measures: measure.Types()})

func compile(measures string, sources measure.Sources) (*measure.Set, error) {
	const head = "apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: s\nduration: 1h\nmeasures: "
	files, err := format.Parse("s.yaml", []byte(head+measures), nil)
	if err != nil {
		return nil, err
	}
	plan, err := files[0].Plan(scenario.Input{Models: []string{"dns"}})
	if err != nil {
		return nil, err
	}
	return measure.New(plan, sources)
}

// store holds Pods, and tells the measures of each change.
type store struct {
	*measure.Set
	t    *testing.T
	seq  int64
	pods map[string]map[string]any
}

// begin keeps the whole history of each measure.
func begin(t *testing.T, measures string, sources measure.Sources) *store {
	t.Helper()
	set, err := compile(measures, sources)
	if err == nil {
		for _, m := range set.All() {
			m.Keep("at")
		}
		err = set.Begin()
	}
	if err != nil {
		t.Fatal(err)
	}
	return &store{Set: set, t: t, pods: map[string]map[string]any{}}
}

// put stores a Pod with that spec, or deletes it for nil.
func (s *store) put(at time.Duration, name string, spec map[string]any) {
	s.t.Helper()
	c := &trace.Change{Op: "deleted", Old: s.pods[name]}
	if spec != nil {
		if c.Op, c.New = "updated", (map[string]any{"spec": spec}); c.Old == nil {
			c.Op = "created"
		}
	}
	s.pods[name] = c.New
	s.seq++
	s.must(s.Observe(&trace.Event{Seq: s.seq, At: at, Type: trace.TypeChange, Object: trace.Ref{Kind: "Pod", Name: name}, Change: c}))
}

func (s *store) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// want compares the answer of a history function, of which nil is that there is none.
func (s *store) want(want any, name, function string, argument any) {
	s.t.Helper()
	answer, err := s.Get(name).Ask(function, argument)
	if _, absent := errors.AsType[expr.Absent](err); err != nil && !absent || answer.Value != want {
		s.t.Errorf("%s(%s, %v) is %v (%v), want %v", function, name, argument, answer.Value, err, want)
	}
}

// A measure never scans the store, so one slip would last for the rest of the run.
func TestMeasuresAgreeWithAScanOfTheStore(t *testing.T) {
	s := begin(t, `
  high: {count: {kind: Pod, where: self.spec.priority > 0}}
  load: {sum: {kind: Pod, of: self.spec.priority, by: self.spec.nodeName}}
  created: {created: {kind: Pod}}
  deleted: {deleted: {kind: Pod}}`, measure.Sources{})
	random, nodes := rand.New(rand.NewPCG(1, 1)), []string{"n1", "n2", "n3"}
	table, before := s.Get("load").Value(0).(expr.Table), map[string]any{}
	for i := range 500 {
		name, tableVersion, version := fmt.Sprint(random.IntN(5)), table.Version(), s.Get("load").Version()
		spec := map[string]any{"nodeName": nodes[random.IntN(3)], "priority": random.Int64N(5) - 2}
		if s.pods[name] != nil && random.IntN(3) == 0 {
			spec = nil
		}
		anyVersion := s.Version()
		s.put(0, name, spec)
		high, present, load := 0.0, 0.0, map[string]any{}
		for _, pod := range s.pods {
			if spec, ok := pod["spec"].(map[string]any); ok {
				node, priority := spec["nodeName"].(string), spec["priority"].(int64)
				sum, _ := load[node].(int64)
				load[node], present, high = sum+priority, present+1, high+float64(min(max(priority, 0), 1))
			}
		}
		if s.Get("high").Number() != high || s.Get("created").Number()-s.Get("deleted").Number() != present || len(slices.Collect(table.Keys())) != len(load) {
			t.Fatalf("after change %d, the counts differ from %v", i, s.pods)
		}
		for _, node := range nodes {
			told := s.Version() > anyVersion && s.Get("load").Version() > version && slices.Contains(slices.Collect(table.ChangedSince(tableVersion)), any(node))
			if got, _ := table.Get(node); got != load[node] || got != before[node] && !told {
				t.Fatalf("after change %d, %s has %v and had %v, want %v; conditions were told: %t", i, node, got, before[node], load[node], told)
			}
		}
		before = load
	}
}

func TestASumComesBackExactly(t *testing.T) {
	s := begin(t, `
  whole: {sum: {kind: Pod, of: self.spec.priority}}
  memory: {sum: {kind: Pod, of: self.spec.overhead.memory}}`, measure.Sources{})
	put := func(name string, priority int64, memory string) {
		s.put(0, name, map[string]any{"priority": priority, "overhead": map[string]any{"memory": memory}})
	}
	put("small", 1, "1Ki")
	put("a", math.MaxInt64, "100m")
	put("b", math.MaxInt64, "7Ei")
	if got := s.Get("whole").Number(); got != 2*math.MaxInt64 {
		t.Errorf("past 64 bits the sum is %v", got)
	}
	s.put(0, "a", nil)
	s.put(0, "b", nil)
	if whole, memory := s.Get("whole").Value(0), s.Get("memory").Value(0).(resource.Quantity); whole != int64(1) || memory.String() != "1Ki" {
		t.Errorf("what is left is %v and %s", whole, &memory)
	}
}

func TestAnObjectOfAnotherVersionIsNotReadAsIfItWereThisOne(t *testing.T) {
	for measures, refused := range map[string]bool{"{m: {count: {kind: Pod, where: has(self.spec)}}}": true, "{m: {count: {kind: Pod}}}": false} {
		e := &trace.Event{Type: trace.TypeChange, Object: trace.Ref{Kind: "Pod"}, Change: &trace.Change{New: map[string]any{"apiVersion": "v2"}}}
		if err := begin(t, measures, measure.Sources{}).Observe(e); (err != nil) != refused {
			t.Errorf("%s: %v", measures, err)
		}
	}
}

// constant is a measure in Go that counts the creations that it is shown.
type constant struct {
	value float64
	shown int
}

func (c *constant) Value() float64 { return c.value }

func (c *constant) Observe(before, after *unstructured.Unstructured) error {
	if before == nil && after != nil {
		c.shown++
	}
	return nil
}

func TestAnotherClustersObjectsAreNotCounted(t *testing.T) {
	own := &constant{}
	s := begin(t, "{pods: {count: {kind: Pod}}}", measure.Sources{Measures: map[string]measure.GoMeasure{"own": own}})
	s.put(0, "a", map[string]any{})
	s.put(0, "c", map[string]any{})
	s.must(s.Observe(&trace.Event{Type: trace.TypeChange, Object: trace.Ref{Cluster: "edge", Kind: "Pod", Name: "b"}, Change: &trace.Change{New: map[string]any{}}}))
	if got := s.Get("pods").Number(); got != 2 || own.shown != 2 {
		t.Errorf("it counts %v, and showed the measure in Go %d", got, own.shown)
	}
}

func TestWhatWouldReadAsAHarmlessNumberIsRefused(t *testing.T) {
	inGo := func(name string, value float64) measure.Sources {
		return measure.Sources{Measures: map[string]measure.GoMeasure{name: &constant{value: value}}}
	}
	for _, c := range []struct {
		measures string
		sources  measure.Sources
		want     string
	}{
		{"{}", inGo("m", math.NaN()), "m is NaN"},
		{"{}", inGo("m", math.Inf(-1)), "m is -Inf"},
		{"{}", inGo("errors", 0), "is taken"},
		{"{m: {count: {kind: Pod}}}", inGo("m", 0), "is taken"},
		{"{m: {metric: {name: drops_total}}}", measure.Sources{}, "cannot read the controller's metrics"},
		{"{m: {state: {service: dns, key: records}}}", measure.Sources{}, "has no model"},
		{"{m: {calls: {path: /zones}}}", measure.Sources{}, "it needs service"},
	} {
		set, err := compile(c.measures, c.sources)
		if err == nil {
			err = set.Begin()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.measures, err, c.want)
		}
	}
}

func TestAMetricIsReadWheneverACheckCouldMissItsPeak(t *testing.T) {
	for _, after := range []trace.Type{trace.TypeReconcileEnd, trace.TypeManagerStart, trace.TypeManagerStop} {
		depth := 0.0
		s := begin(t, "{m: {metric: {name: depth}}}", measure.Sources{Metric: func(string, map[string]string) (float64, error) { return depth, nil }})
		depth = 7
		s.must(s.Observe(&trace.Event{Type: after}))
		depth = 1
		s.must(s.Finish(time.Hour))
		s.want(7.0, "m", "peak", nil)
		s.want(1.0, "m", "at", time.Hour)
	}
}

func TestAConditionHearsOfAMetricAndOfAnOutcome(t *testing.T) {
	depth := 0.0
	set, err := compile("{m: {metric: {name: depth}}}", measure.Sources{Metric: func(string, map[string]string) (float64, error) { return depth, nil }})
	if err != nil {
		t.Fatal(err)
	}
	metric, outcome := set.Get("m"), set.AddOutcome("deadline")
	metric.Watch()
	err = set.Begin()
	before := []int64{metric.Version(), outcome.Version()}
	depth = 7
	outcome.SetOutcome(false, "", nil)
	if err := errors.Join(err, set.Observe(&trace.Event{Type: trace.TypeReconcileEnd})); err != nil {
		t.Fatal(err)
	}
	if metric.Value(0) != 7.0 || metric.Version() == before[0] || outcome.Value(0) != false || outcome.Version() == before[1] {
		t.Errorf("they are %v and %v, in the versions %d and %d after %d", metric.Value(0), outcome.Value(0), metric.Version(), outcome.Version(), before)
	}
}

func TestEachChangeOfAMeasureIsSampledForTheTrace(t *testing.T) {
	var samples []string
	s := begin(t, "{pods: {count: {kind: Pod}}}", measure.Sources{Emit: func(e *trace.Event) {
		if e.Name == "pods" {
			samples = append(samples, e.Describe())
		}
	}})
	s.put(time.Minute, "a", map[string]any{})
	s.put(2*time.Minute, "a", map[string]any{"priority": int64(1)})
	if want := []string{"0s sample pods = 0", "1m sample pods = 1"}; !slices.Equal(samples, want) || len(s.Get("pods").Recent()) != 1 {
		t.Errorf("got %q, want %q; a story would show %d events", samples, want, len(s.Get("pods").Recent()))
	}
}

// Its answer would be zero, and so below any bound.
func TestAPeakRateNeedsAWindow(t *testing.T) {
	if answer, err := begin(t, "{}", measure.Sources{}).Get("writes").Ask("peakRate", time.Duration(0)); err == nil {
		t.Errorf("it is %v", answer.Value)
	}
}

func TestWhichCallsAreCounted(t *testing.T) {
	s := begin(t, "{throttled: {calls: {service: dns, path: /zones/*, status: 429}}}", measure.Sources{})
	for _, call := range []trace.Call{
		{Service: "dns", Path: "/zones/a", Status: 429}, {Service: "dns", Path: "/zones/a", Status: 200}, {Service: "dns", Path: "/", Status: 429},
		{Operation: "patch", Status: 409}, {Operation: "patch", DryRun: true}, {Operation: "list"},
		{Resource: "pods", Subresource: "eviction", Status: 200}, {Resource: "pods", Subresource: "eviction", Status: 300},
		{Resource: "pods", Subresource: "eviction"},
	} {
		s.must(s.Observe(&trace.Event{Type: trace.TypeCall, Call: &call}))
	}
	for _, name := range []string{"throttled", "writes", "evictions"} {
		if got := s.Get(name).Number(); got != 1 {
			t.Errorf("%s is %v, want 1", name, got)
		}
	}
}
