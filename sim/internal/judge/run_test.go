package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

const header = `apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: test
system: test
duration: 1h
`

var kinds = catalog.New(nil)

// tester is what both testing and rapid offer.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

// run plays the engine's part: it stores Pods and tells a Judge.
type run struct {
	*Judge
	t    tester
	at   time.Duration
	seq  int64
	pods map[string]map[string]any
}

func compile(text, variant string, sources Sources) (*Judge, error) {
	files, err := scenario.NewFormat(scenario.Vocabulary{Verbs: timeline.Verbs(), Measures: measure.Types()}).Parse("s.yaml", []byte(header+strings.TrimPrefix(text, "\n")), nil)
	if err != nil {
		return nil, err
	}
	in := scenario.Input{Variant: variant, Catalog: kinds, Models: []string{"dns"}}
	for name := range sources.Measures {
		in.Measures = append(in.Measures, name)
	}
	plan, err := files[0].Plan(in)
	if err != nil {
		return nil, err
	}
	return New(plan, sources)
}

func prepare(t tester, text, variant string, sources Sources) *run {
	t.Helper()
	j, err := compile(text, variant, sources)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return &run{Judge: j, t: t, pods: map[string]map[string]any{}}
}

func begin(t tester, text string) *run {
	t.Helper()
	r := prepare(t, text, "default", Sources{})
	r.must(r.Begin())
	return r
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *run) try(e trace.Event) error {
	r.seq++
	e.Seq, e.At = r.seq, r.at
	return r.Observe(&e)
}

func (r *run) emit(e trace.Event) { r.must(r.try(e)) }

// pod describes one. The zero value has no spec or status field.
type pod struct {
	node, phase, memory, note string
	priority                  int64
}

func (r *run) change(name string, p *pod) trace.Event {
	c := &trace.Change{Op: "updated", Old: r.pods[name]}
	if p == nil {
		c.Op = "deleted"
	} else {
		given := func(key, value string) map[string]any {
			if value == "" {
				return map[string]any{}
			}
			return map[string]any{key: value}
		}
		spec := given("nodeName", p.node)
		spec["priority"], spec["overhead"] = p.priority, given("memory", p.memory)
		c.New = map[string]any{
			"kind": "Pod", "spec": spec, "status": given("phase", p.phase),
			"metadata": map[string]any{"name": name, "namespace": "shop", "labels": given("note", p.note)},
		}
		if c.Old == nil {
			c.Op = "created"
		}
	}
	r.pods[name] = c.New
	return trace.Event{Type: trace.TypeChange, Actor: "scenario", Object: trace.Ref{Kind: "Pod", Namespace: "shop", Name: name}, Change: c}
}

func (r *run) put(at time.Duration, name string, p pod) {
	r.at = at
	r.emit(r.change(name, &p))
}

func (r *run) remove(at time.Duration, name string) {
	r.at = at
	r.emit(r.change(name, nil))
}

func (r *run) finish() *Verdict {
	r.t.Helper()
	v, err := r.Finish(time.Hour, false)
	r.must(err)
	return v
}

// wantPassed fails the test with the story of each check that failed.
func (r *run) wantPassed(checks int) *Verdict {
	r.t.Helper()
	v := r.finish()
	if !v.Passed || len(v.Checks) != checks {
		r.t.Errorf("want %d passed checks; got %d, of which these failed:\n%s", checks, len(v.Checks), failures(v))
	}
	return v
}

func (r *run) wantFailures(want string) *Verdict {
	r.t.Helper()
	v := r.finish()
	if got, want := failures(v), strings.TrimSpace(want); got != want {
		r.t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	return v
}

func failures(v *Verdict) string {
	var lines []string
	for _, c := range v.Checks {
		if !c.Passed {
			lines = append(lines, fmt.Sprintf("%s at %v: %s", c.Name, *c.AtSeconds, c.Message))
		}
	}
	return strings.Join(lines, "\n")
}

func BenchmarkKeyedInvariant(b *testing.B) {
	for _, objects := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint(objects), func(b *testing.B) {
			r := begin(b, `
measures: {perNode: {count: {kind: Pod, by: self.spec.nodeName}}}
invariants: {spread: "perNode.all(n, perNode[n] <= 2)"}`)
			for i := range objects {
				r.put(0, fmt.Sprint(i), pod{node: fmt.Sprint(i)})
			}
			for i := 0; b.Loop(); i++ {
				r.put(0, "moving", pod{node: fmt.Sprint(i % objects)})
			}
		})
	}
}
