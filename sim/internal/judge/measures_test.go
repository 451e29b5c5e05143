package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
)

func TestObjectMeasures(t *testing.T) {
	r := begin(t, `
measures:
  pods: {count: {kind: Pod}}
  elsewhere: {count: {kind: Pod, namespace: other, optional: true}}
  noted: {count: {kind: Pod, selector: {note: x}}}
  perNode: {count: {kind: Pod, by: self.spec.nodeName}}
  priority: {sum: {kind: Pod, of: self.spec.priority}}
  tenths: {sum: {kind: Pod, of: self.spec.priority * 0.1 / self.spec.priority}}
  time: {sum: {kind: Pod, of: "self.spec.priority * duration('1m')"}}
  memory: {sum: {kind: Pod, of: self.spec.overhead.memory}}
  memoryPerNode: {sum: {kind: Pod, of: quantity(self.spec.overhead.memory), by: self.spec.nodeName}}
  none: {sum: {kind: Secret, of: "duration('1s')"}}
  made: {created: {kind: Pod}}
  updates: {changed: {kind: Pod}}
  moves: {changed: {kind: Pod, where: old.spec.nodeName != self.spec.nodeName, by: old.spec.nodeName}}
  gone: {deleted: {kind: Pod, where: "self.spec.nodeName == 'n3'"}}
expect:
  counts: pods == 3 && elsewhere == 0 && noted == 1
  keys: "perNode == {'n1': 2, 'n2': 1} && !('n3' in perNode) && perNode[?'n3'].orValue(0) == 0 && perNode.n1 == 2"
  whole: priority == 7 && priority % 2 == 1 && priority / 2 == 3
  exact: tenths == 0.3
  durations: time == duration('7m') && none == duration('0s')
  quantities: memory == quantity('2560Mi') && memory.isLessThan(quantity('3Gi')) && memoryPerNode['n1'] == quantity('1.5Gi')
  events: "made == 4 && updates == 2 && moves == {'n1': 1} && gone == 1"`)
	r.put(0, "a", pod{node: "n1", priority: 1, memory: "1Gi", note: "x"})
	r.put(0, "b", pod{node: "n1", priority: 2, memory: "512Mi", note: "x"})
	r.put(0, "c", pod{node: "n1", priority: 8, memory: "100m"})
	r.put(0, "d", pod{node: "n3", priority: 16, memory: "70E"})
	r.put(0, "b", pod{node: "n1", priority: 2, memory: "512Mi"})
	r.remove(0, "d")
	r.put(0, "c", pod{node: "n2", priority: 4, memory: "1Gi"})
	m := r.wantPassed(7).Metrics
	if got := []float64{m["perNode"], m["time"], m["memory"]}; !slices.Equal(got, []float64{3, 420, 2560 << 20}) {
		t.Errorf("metrics: %v", got)
	}
}

func TestCallsAndBuiltInMeasures(t *testing.T) {
	r := begin(t, `
measures:
  lookups: {calls: {service: dns}}
  throttled: {calls: {service: dns, operation: Get, status: 429}}
  zones: {calls: {service: dns, path: /zones/*}}
  api: {calls: {}}
  statuses: {calls: {kind: Pod, verb: write, subresource: status}}`)
	pods := trace.Ref{Kind: "Pod", Name: "a"}
	for _, e := range []trace.Event{
		{Call: &trace.Call{Service: "dns", Operation: "Get", Path: "/zones/a", Status: 429}},
		{Call: &trace.Call{Service: "dns", Operation: "Get", Path: "/zones/a/records", Status: 200}},
		{Call: &trace.Call{Service: "dns", Operation: "create", Status: 429}},
		{Object: pods, Call: &trace.Call{Operation: "get", Subresource: "status", Status: 200}},
		{Object: pods, Call: &trace.Call{Operation: "patch", Subresource: "status", Status: 409}},
		{Object: pods, Call: &trace.Call{Operation: "update", DryRun: true, Status: 200}},
		{Object: pods, Call: &trace.Call{Operation: "create", Resource: "pods", Subresource: "eviction", Status: 201}},
		{Object: pods, Call: &trace.Call{Operation: "create", Resource: "pods", Subresource: "eviction", Status: 429}},
		{Object: trace.Ref{Kind: "Event"}, Call: &trace.Call{Operation: "create", Status: 201}},
		{Object: trace.Ref{Group: "coordination.k8s.io", Kind: "Lease"}, Call: &trace.Call{Operation: "update", Status: 200}},
	} {
		e.Type = trace.TypeCall
		r.emit(e)
	}
	for _, outcome := range []trace.Outcome{{}, {Requeue: true}, {Error: "no"}, {Error: "boom", Panic: "stack"}} {
		r.emit(trace.Event{Type: trace.TypeReconcileStart})
		r.emit(trace.Event{Type: trace.TypeReconcileEnd, Outcome: &outcome})
	}
	want := map[string]float64{"lookups": 3, "throttled": 1, "zones": 1, "api": 7, "statuses": 1, "writes": 3, "evictions": 1, "reconciles": 4, "errors": 2}
	if got := r.finish().Metrics; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type changeCounter struct{ changes float64 }

func (c *changeCounter) Value() float64 { return c.changes }

func (c *changeCounter) Observe(_, after *unstructured.Unstructured) error {
	if after == nil {
		return errors.New("gone")
	}
	c.changes++
	return nil
}

func TestReadings(t *testing.T) {
	records, gauge, gathered := 5.0, 0.0, 0
	var samples []string
	r := prepare(t, `
measures:
  records: {state: {service: dns, key: records}}
  gauge: {metric: {name: depth}}
expect:
  state: records == 7 && at('records', duration('0s')) == 5 && minGap('records') == duration('1m') && peakRate('records', duration('1h')) == 2
  metric: peak('gauge') == 0.5 && gauge == 0.25
  own: changes == 1`, "default", Sources{Sources: measure.Sources{
		State:    func(string) map[string]float64 { return map[string]float64{"records": records} },
		Metric:   func(string, map[string]string) (float64, error) { gathered++; return gauge, nil },
		Measures: map[string]GoMeasure{"changes": &changeCounter{}},
		Emit: func(e *trace.Event) {
			if e.Name == "records" {
				samples = append(samples, fmt.Sprint(e.At, " ", e.Value))
			}
		},
	}})
	r.must(r.Begin())
	r.put(time.Minute, "a", pod{})
	records, gauge = 6, 0.5
	r.emit(trace.Event{Type: trace.TypeCall, Call: &trace.Call{Service: "dns"}})
	r.emit(trace.Event{Type: trace.TypeReconcileEnd})
	records, gauge = 7, 0.25
	r.must(r.Advance(2 * time.Minute))
	if err := r.try(r.change("a", nil)); !errors.Is(err, input.ErrBad) || err.Error() != "measure changes, on Pod shop/a: gone" {
		t.Errorf("a Go measure's error: %v", err)
	}
	r.wantPassed(3)
	if want := []string{"0s 5", "1m0s 6", "2m0s 7"}; !slices.Equal(samples, want) || gathered != 3 {
		t.Errorf("samples %v, want %v; metrics gathered %d times, want 3", samples, want, gathered)
	}
}

func TestHistory(t *testing.T) {
	r := prepare(t, `
params: {which: pods}
measures:
  pods: {count: {kind: Pod}}
  made: {created: {kind: Pod}}
  madeOn: {created: {kind: Pod, by: self.spec.nodeName}}
  never: {count: {kind: Secret}}
expect:
  at: at('pods', duration('0s')) == 0 && at(pods, duration('10m')) == 2 && at(which, duration('10m') - duration('1ns')) == 0
  at-by: "at('madeOn', duration('10m')) == {'early': 3, 'n1': 1, 'n2': 1}"
  peak-ignores-the-setting-up: peak('pods') == 2 && peak('never') == 0
  a-dip-of-no-length-is-none: longest('pods') == duration('30m') && longest('never') == duration('0s')
  open-stretch: longest('made') == duration('1h')
  gaps: minGap('made') == duration('0s') && maxGap('made') == duration('30m')
  gaps-by: maxGap('madeOn') == duration('40m') && peak('madeOn') == 3
  window-is-half-open: peakRate('made', duration('10m')) == 3 && peakRate('made', duration('10m') + duration('1ns')) == 5
  falls-are-no-rate: peakRate('pods', duration('1h')) == 7
  by-time: quantile('pods', 0.25) == 0 && quantile('pods', 0.5) == 1 && quantile('pods', 0.9) == 2 && quantile('pods', 1) == 2`,
		"default", Sources{})
	for _, name := range []string{"x", "y", "z"} {
		r.put(0, name, pod{node: "early"})
	}
	for _, name := range []string{"x", "y", "z"} {
		r.remove(0, name)
	}
	r.must(r.Begin())
	r.put(10*time.Minute, "a", pod{node: "n1"})
	r.put(10*time.Minute, "b", pod{node: "n2"})
	r.remove(20*time.Minute, "a")
	r.remove(20*time.Minute, "b")
	r.put(20*time.Minute, "c", pod{node: "n3"})
	r.remove(40*time.Minute, "c")
	r.put(50*time.Minute, "d", pod{node: "n1"})
	r.wantPassed(10)
}

func TestWait(t *testing.T) {
	r := begin(t, `
measures:
  start: {wait: {kind: Pod, until: has(self.status.phase)}}
expect:
  unfinished-counts: start == duration('10m') && peak('start') == start
  ranks: quantile('start', 0) == duration('0s') && quantile('start', 0.5) == duration('2m') && quantile('start', 0.8) == duration('3m')
  earlier: at('start', duration('150s')) == duration('150s') && at('start', duration('52m')) == duration('3m')`)
	r.put(0, "ready", pod{phase: "Running"})
	r.put(0, "slow", pod{})
	r.put(0, "deleted", pod{})
	r.put(0, "relapses", pod{})
	r.put(time.Minute, "relapses", pod{phase: "Running"})
	r.put(time.Minute, "relapses", pod{})
	r.remove(2*time.Minute, "deleted")
	r.put(3*time.Minute, "slow", pod{phase: "Running"})
	r.put(50*time.Minute, "late", pod{})
	if got := r.wantPassed(3).Metrics["start"]; got != 600 {
		t.Errorf("metric %v, want 600", got)
	}
}
