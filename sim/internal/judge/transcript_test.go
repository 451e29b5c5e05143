package judge

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

func TestVerdicts(t *testing.T) { golden.Transcript(t, "testdata/verdicts.txt", judgeScript) }
func TestStories(t *testing.T)  { golden.Transcript(t, "testdata/stories.txt", judgeScript) }

// judgeScript takes the keys of a scenario, and then the events of its hour. The line
// "# lacks: NAME" says what the run cannot see, and a variant named v is the one that runs.
func judgeScript(t *testing.T, input string) string {
	steps, text := golden.Steps(t, input)
	sources, variant := Sources{}, "default"
	if _, rest, ok := strings.Cut(text, "# lacks: "); ok {
		sources.Lacks = strings.Fields(rest)[:1]
	}
	if strings.Contains(text, "{name: v,") {
		variant = "v"
	}
	sources.Operations = func(string) ([]string, bool) {
		return []string{"Get"}, strings.Contains(text, "# all operations are known")
	}
	j, err := compile(text, variant, sources)
	if err != nil {
		return "refused: " + err.Error()
	}
	r := &run{Judge: j, t: t, pods: map[string]map[string]any{}}
	r.must(r.Begin())
	for _, step := range steps {
		r.at = step.At
		r.do(step)
	}
	v, err := r.Finish(time.Hour, false)
	if err != nil {
		return "refused: " + err.Error()
	}
	return tell(v)
}

// do emits the event of a step. It is the manager's, unless by= names another.
func (r *run) do(s golden.Step) {
	request := trace.Ref{Namespace: "shop", Name: s.Word(0)}
	var e trace.Event
	switch s.Verb {
	case "put":
		e = r.change(s.Word(0), &pod{node: s.Option("node"), phase: s.Option("phase"), note: s.Option("note"), priority: int64(s.Int("priority"))})
	case "delete":
		e = r.change(s.Word(0), nil)
	case "update":
		request.Kind = "Pod"
		e = trace.Event{Type: trace.TypeCall, Object: request, Call: &trace.Call{Operation: "update", Status: s.Int("status"), Error: s.Word(1)}}
	case "call":
		e = trace.Event{Type: trace.TypeCall, Call: &trace.Call{Service: "dns", Operation: s.Word(0), Status: s.Int("status")}}
	case "enqueue":
		e = trace.Event{Type: trace.TypeEnqueue, Object: request, Cause: trace.CauseWatch, Controller: "pods"}
	case "start":
		e = trace.Event{Type: trace.TypeReconcileStart, Object: request}
	case "end":
		e = trace.Event{Type: trace.TypeReconcileEnd, Object: request, Outcome: &trace.Outcome{Error: s.Option("error")}}
	case "crash":
		e = trace.Event{Type: trace.TypeManagerStop, Message: "crash"}
	case "step":
		e = trace.Event{Type: trace.TypeStep, Actor: trace.ScenarioActor, Name: s.Word(0), Message: s.Word(0)}
		r.emit(e)
		return
	case "finding":
		r.Report(Finding{Kind: s.Word(0), Broken: s.Has("broken"), Message: "as reported", AtSeconds: s.At.Seconds()})
		return
	default:
		r.t.Fatalf("unknown verb %q", s.Verb)
	}
	if e.Actor, e.Reconcile = cmp.Or(s.Option("by"), "manager-0"), int64(s.Int("in")); e.Reconcile != 0 {
		e.Controller = "pods"
	}
	r.emit(e)
}

func tell(v *Verdict) string {
	lines := []string{map[bool]string{true: "PASS", false: "FAIL"}[v.Passed]}
	add := func(prefix string, texts ...string) {
		for _, text := range texts {
			lines = append(lines, prefix+text)
		}
	}
	if v.Convergence != nil {
		add("", fmt.Sprintf("convergence %s, recovery %s", trace.Clock(*v.Convergence), trace.Clock(*v.Recovery)))
	}
	for _, f := range v.Findings {
		add("finding ", f.Kind)
	}
	for _, c := range v.Checks {
		if c.MustFail {
			c.Name += " (must fail)"
		}
		if c.Passed {
			add(c.Name, " holds")
			continue
		}
		add(c.Name, fmt.Sprintf(" fails at %vs: %s", *c.AtSeconds, c.Message))
		add("  part: ", c.Parts...)
		for _, s := range c.Suspects {
			add("  suspect: ", s.Object+" "+s.Reason)
			add("    field: ", s.Fields...)
			add("    write: ", s.Writes...)
		}
		add("  event: ", c.Events...)
	}
	return strings.Join(lines, "\n")
}
