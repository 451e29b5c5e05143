package endstate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// play records a run that is told in lines:
//
//	step                    a step of the timeline
//	begin NAME, end, fail   a reconcile begins, or ends without or with an error
//	crash                   the process dies, and starts again
//	put KIND NAME YAML      an object is stored, by the scenario if no reconcile runs
//	delete KIND NAME
//	call OPERATION PATH     a service is called
//	model KEY NUMBER        the service's model has a new number
func play(t *testing.T, script string) *State {
	t.Helper()
	model, objects := map[string]float64{}, map[trace.Ref]map[string]any{}
	r := NewRecorder(Request{}, func() map[string]map[string]float64 { return map[string]map[string]float64{"cloud": model} })
	r.Observe(&trace.Event{Run: &trace.Run{Duration: time.Hour}})
	var reconcile int64
	for n, line := range strings.Split(script, ";") {
		words := append(strings.SplitN(strings.TrimSpace(line), " ", 4), "", "", "")
		e := &trace.Event{At: time.Duration(n) * time.Second, Actor: "manager-0", Reconcile: reconcile, Object: trace.Ref{Kind: words[1], Name: words[2]}}
		switch words[0] {
		case "step":
			e.Type, e.Name = trace.TypeStep, fmt.Sprint(n)
		case "begin":
			reconcile = int64(n + 1)
			e.Type, e.Reconcile, e.Object = trace.TypeReconcileStart, reconcile, trace.Ref{Name: words[1]}
		case "end", "fail":
			e.Type, e.Outcome, reconcile = trace.TypeReconcileEnd, &trace.Outcome{Error: strings.TrimPrefix(words[0], "end")}, 0
		case "crash":
			r.Observe(&trace.Event{At: e.At, Type: trace.TypeManagerStop, Actor: e.Actor})
			e.Type, reconcile = trace.TypeManagerStart, 0
		case "put", "delete":
			if e.Change = (&trace.Change{Old: objects[e.Object]}); yaml.Unmarshal([]byte(words[3]), &e.Change.New) != nil {
				t.Fatal(line)
			}
			if objects[e.Object] = e.Change.New; reconcile == 0 {
				e.Actor = trace.ScenarioActor
			}
		case "call":
			e.Object, e.Call = trace.Ref{}, &trace.Call{Service: "cloud", Operation: words[1], Path: words[2], Status: http.StatusOK}
		case "model":
			var value float64
			_, _ = fmt.Sscan(words[2], &value)
			model[words[1]] = value
		default:
			t.Fatal(line)
		}
		r.Observe(e)
	}
	r.Observe(&trace.Event{Type: trace.TypeEnd})
	// A state crosses from one process to another.
	var state State
	if data, err := json.Marshal(r.State()); err != nil || json.Unmarshal(data, &state) != nil || strings.Contains(string(data), "hunter") {
		t.Fatalf("%v: %s", err, data)
	}
	return &state
}

func TestCompare(t *testing.T) {
	const (
		hosts   = "put Host east {}; put Host west {}; "
		ready   = "begin a; put App a {status: {phase: Pending}}; put App a {status: {phase: Ready}}; end"
		posted  = "begin a; call POST /users/a; put App a {status: {done: true}}; end"
		secret  = "begin a; put Secret a {data: {key: hunter1}}; end"
		bucket  = "begin a; call PUT /b/a; model buckets 1; end; step; begin a; call DELETE /b/a; "
		running = "begin a; put Deployment a {spec: {template: {hash: abc1}}}; end; step; "
	)
	status := func(name, fields string) string {
		return "begin " + name + "; put App " + name + " {status: {" + fields + "}}; end"
	}
	for name, c := range map[string]struct {
		// bases are parted by |.
		bases, run, want string
	}{
		"a status that stays behind": {ready, status("a", "phase: Pending"), `missing write App.status.phase: "Ready" "Pending"`},
		"a status that is wrong":     {ready, status("a", "phase: Failed"), `wrong value App.status.phase: "Ready" "Failed"`},
		"an amount":                  {status("a", "used: 3"), status("a", "used: 4"), "wrong value App.status.used: 3 4"},
		"a condition": {
			status("a", `conditions: [{type: Ready, status: "True"}]`), status("a", `conditions: [{type: Ready, status: "False"}]`),
			`wrong value App.status.conditions[Ready].status: "True" "False"`,
		},
		"a mark that is never taken off": {
			"begin a; put Node a {spec: {cordon: true}}; put Node a {}; end", "begin a; put Node a {spec: {cordon: true}}; crash", "missing write Node.spec.cordon: absent true",
		},
		"a finalizer that stays": {
			"begin a; put App a {metadata: {finalizers: [p, q]}}; put App a {metadata: {finalizers: [p]}}; end", "begin a; put App a {metadata: {finalizers: [p, q]}}; end",
			`missing write App.metadata.finalizers[]: without "q" with "q"`,
		},
		"an old hash": {
			running + "begin a; put Deployment a {spec: {template: {hash: def2}}}; end", running + "crash", `missing rollout Deployment.spec.template.hash: "def2" "abc1"`,
		},
		"pods that are never restarted": {"put Pod p {}; begin a; delete Pod p; end; put Pod q {}", "put Pod p {}", "missing deletion Pod: 1 deleted 0 deleted"},
		"a missing child":               {secret, "crash", "missing object Secret: 1 at the end 0 at the end"},
		"a copy of a Secret that stays old": {
			secret + "; step; begin a; put Secret a {data: {key: hunter2}}; end", secret + "; step", "missing write Secret.data.key: set 2 times set once",
		},
		"a Secret that is made anew": {secret, secret + "; crash; begin a; delete Secret a; put Secret a {data: {key: hunter2}}; end", "extra write Secret.data.key: set once set 2 times"},
		"a drawn value that is drawn again": {
			"begin a; put Map a {data: {id: qq}}; end | begin a; put Map a {data: {id: rr}}; end",
			"begin a; put Map a {data: {id: ss}}; end; crash; begin a; put Map a {data: {id: tt}}; end", "extra write Map.data.id: set once set 2 times",
		},
		"a call after a restart": {posted, posted + "; crash; begin a; call POST /users/a; end", "extra call cloud.POST: successful calls: 1 successful calls: 2"},
		"a leak in a service":    {bucket + "model buckets 0; end", bucket + "end", "service state cloud.buckets: 0 1"},
		"one port for two":       {status("a", "port: 1") + ";" + status("b", "port: 2"), status("a", "port: 1") + ";" + status("b", "port: 1"), "wrong value App.status.port: 2 1, which 2 then have"},

		"what seeds differ in":      {status("a", "phase: Up") + "|" + status("a", "phase: Down"), status("a", "phase: Out"), ""},
		"tries, times and messages": {status("a", `attempts: 1, at: "2026-01-01T00:00:00Z", message: made`), status("a", `attempts: 3, at: "2026-01-01T00:00:09Z", message: found, lastError: x`), ""},
		"another winner":            {ready + ";" + status("b", "phase: Pending"), status("a", "phase: Pending") + ";" + status("b", "phase: Ready"), ""},
		"another host":              {hosts + status("a", "host: east"), hosts + status("a", "host: west"), ""},
		"another identifier":        {status("a", "address: 10.0.0.1, slots: {slot-1: true}"), status("a", "address: 10.0.0.27, slots: {slot-2: true}"), ""},
		"a call that was cut off":   {posted, "begin a; call POST /users/a; crash; " + posted, ""},
		"a call that was not noted": {posted, "begin a; call POST /users/a; end; crash; " + posted, ""},
		"a write that failed":       {posted, "begin a; call POST /users/a; fail; begin a; call POST /users/a; end;" + status("a", "done: true"), ""},
		"a call that does no harm":  {"begin a; call PUT /a; call GetA; call POST /oauth/token; end", "begin a; call PUT /a; end; crash; begin a; call PUT /a; call POST /oauth/token; end; crash; begin a; call POST /oauth/token; end", ""},
		"a call in each reconcile":  {"begin a; call POST /a; end; begin a; call POST /a; end", "begin a; call POST /a; end; crash; begin a; call POST /a; end; begin a; call POST /a; end", ""},
		"a call that adds nothing":  {"model users 1; " + posted, "model users 1; " + posted + "; crash; begin a; call POST /users/a; end", ""},
		"a rotation that is retried": {
			secret + "; step; begin a; put Secret a {data: {key: hunter2}}; end", secret + "; step; begin a; put Secret a {data: {key: hunter2}}; crash; begin a; put Secret a {data: {key: hunter3}}; end", "",
		},
		"what the controller never writes": {ready + "; put Pod p {status: {restarts: 0}}", ready + "; put Pod p {status: {restarts: 1}}; put Pod q {}", ""},
	} {
		var bases []*State
		for script := range strings.SplitSeq(c.bases, "|") {
			bases = append(bases, play(t, script))
		}
		var got []string
		for _, d := range Compare(play(t, c.run), bases) {
			_, field, _ := strings.Cut(d.Name, ".")
			got = append(got, fmt.Sprintf("%s %s: %s %s", d.Sort, d.Name, strings.TrimPrefix(d.Want, field+": "), strings.TrimPrefix(d.Got, field+": ")))
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAChecksObjects(t *testing.T) {
	const apps = "put App a {}; put App b {}; "
	child := func(name, owner, data string) string {
		return fmt.Sprintf("begin %s; put Map %s {metadata: {generateName: x, ownerReferences: [{kind: App, name: %[1]s}]}, data: {%[3]s}}; end", owner, name, data)
	}
	for name, c := range map[string]struct{ base, run, want string }{
		"a missing object": {"begin a; put Map a {}; put Map b {}; end", "begin a; put Map a {}; end", "Map b count == 1"},
		"a leaked object":  {"begin a; put Map a {}; put Map b {}; delete Map b; end", "begin a; put Map a {}; put Map b {}; end", "Map b count == 0"},
		"a generated name": {child("p", "a", "k: v") + ";" + child("q", "b", "k: v"), child("p", "a", "k: v") + ";" + child("r", "b", ""), "Map of b with k >= 1"},
		"a time that is set later, with no step": {
			"begin a; put Map a {}; end" + strings.Repeat("; begin a; end", 5) + `; begin a; put Map a {data: {at: "2026-01-01T00:00:00Z"}}; end`, "begin a; put Map a {}; end",
			"Map a with at == 1\nMap a at changes >= 1",
		},
		"a value that all have": {
			apps + "begin a; put App a {status: {phase: Up}}; put App b {status: {phase: Up}}; end", apps + "begin a; put App a {status: {phase: Up}}; end", "App b with phase >= 1",
		},
		"a value that another may get": {
			apps + "begin a; put App a {status: {turn: First}}; put App b {status: {turn: Last}}; end", apps + "begin a; put App a {status: {turn: First}}; end", "App with turn >= 1",
		},
	} {
		var got []string
		for _, d := range Compare(play(t, c.run), []*State{play(t, c.base)}) {
			for _, condition := range d.Check {
				got = append(got, strings.Join(strings.Fields(fmt.Sprintln(condition.Measures[0].Words, condition.Relation, condition.Bound)), " "))
			}
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADuplicateIsFoundThoughASeedHasItToo(t *testing.T) {
	const one, two = "begin a; put Job x {}; end", "; begin a; put Job y {}; end"
	fresh := play(t, one)
	fresh.Fresh = true
	if got := Compare(play(t, one+two), []*State{play(t, one+two), fresh}); len(got) != 1 || got[0].Sort != LeakedObject || got[0].Subject != "Job y" {
		t.Errorf("got %+v", got)
	}
}

func TestMarksKnowWaysAndNoNames(t *testing.T) {
	marks := func(name, phase string) []uint64 {
		return play(t, fmt.Sprintf("begin %s; call POST /users/%[1]s; put App %[1]s {status: {phase: %s, id: %[1]s}}; end", name, phase)).Marks
	}
	if !slices.Equal(marks("a", "Ready"), marks("b", "Ready")) || slices.Equal(marks("a", "Ready"), marks("a", "Failed")) {
		t.Errorf("got %v, %v and %v", marks("a", "Ready"), marks("b", "Ready"), marks("a", "Failed"))
	}
}
