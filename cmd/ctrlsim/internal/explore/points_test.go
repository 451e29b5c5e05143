package explore

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const actor = "operator/0"

// recording is a trace of one minute, made by hand.
type recording struct {
	*trace.Writer
	text    *bytes.Buffer
	actor   string
	started map[int64]bool
}

func newRecording() *recording {
	r := &recording{text: new(bytes.Buffer), actor: "manager-0", started: map[int64]bool{0: true}}
	r.Writer = trace.NewWriter(r.text)
	r.Write(&trace.Event{Type: trace.TypeRun, Run: &trace.Run{APIVersion: trace.APIVersion, Duration: time.Minute}})
	return r
}

func ofAProgram() *recording {
	r := newRecording()
	r.actor = actor
	return r
}

func (r *recording) watch(kinds ...string) {
	for _, kind := range kinds {
		r.Write(&trace.Event{Actor: r.actor, Object: trace.Ref{Kind: kind}, Call: &trace.Call{Operation: "watch", Status: http.StatusOK}})
	}
}

// write records a call that changes some fields of "Kind.group/name". Reconciles from 100 on are another controller's.
func (r *recording) write(at time.Duration, reconcile int64, verb, object string, fields ...string) {
	kind, name, _ := strings.Cut(object, "/")
	kind, group, _ := strings.Cut(kind, ".")
	e := trace.Event{At: at, Actor: r.actor, Reconcile: reconcile, Controller: fmt.Sprint(reconcile / 100)}
	if start := e; !r.started[reconcile] {
		r.started[reconcile], start.Type = true, trace.TypeReconcileStart
		r.Write(&start)
	}
	e.Object = trace.Ref{Group: group, Kind: kind, Name: name}
	change, diff := e, map[string]any{}
	for _, field := range fields {
		top, inner, _ := strings.Cut(field, ".")
		diff[top] = map[string]any{inner: 1}
	}
	if change.Change = (&trace.Change{Op: "updated", Diff: diff}); verb == "create" {
		change.Change.Op = "created"
	}
	r.Write(&change)
	e.Call = &trace.Call{Operation: verb, Status: http.StatusOK, Began: at - time.Millisecond}
	r.Write(&e)
}

func (r *recording) points(t *testing.T, families ...Family) (words []string) {
	t.Helper()
	if err := r.Flush(); err != nil {
		t.Fatal(err)
	}
	s, err := readSurvey(r.text, func(kind string) bool { return kind != "Stranger.core" })
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range s.points(families) {
		words = append(words, p.fault.String())
	}
	return words
}

func beginsWith(t *testing.T, got []string, want ...string) {
	t.Helper()
	if len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		t.Errorf("got\n%s\nwant first\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAWriteThatNobodyWaitsForIsOvertakenFirst(t *testing.T) {
	r := ofAProgram()
	r.write(time.Second, 1, "update", "Job/a", "status.active")
	r.write(2*time.Second, 100, "update", "Job/a", "status.active")
	r.write(3*time.Second, 2, "patch", "Pod/a", "status.x") // its worker waits for it
	r.write(4*time.Second, 3, "patch", "Pod/a", "status.x")
	r.write(5*time.Second, 0, "patch", "Node/a", "status.x")
	r.write(15*time.Second, 0, "patch", "Node/a", "status.x")
	got := r.points(t, Delay)
	beginsWith(t, got, "a delay of 4s on every write, from 999ms for 59.001s", "call 1 of patch Node a by operator lands just after the next write of that object")
	if !slices.Contains(got, "a delay of 22s on call 1 of patch Node a by operator, to land after a later write of it") {
		t.Errorf("got %q", got)
	}
	overtakes := func(object string) bool {
		return slices.ContainsFunc(got, func(p string) bool { return strings.Contains(p, object) && strings.Contains(p, "to land") })
	}
	if !overtakes("Job a") || overtakes("Pod a") {
		t.Errorf("got %q", got)
	}
}

func TestACacheIsStaleFirstWhereItIsReadAfterACreation(t *testing.T) {
	r := ofAProgram()
	r.watch("Secret", "ReplicaSet", "Node")
	r.write(time.Second, 1, "create", "Secret/a")
	r.Write(&trace.Event{At: time.Second, Type: trace.TypeEnqueue, Actor: actor, Trigger: trace.Ref{Kind: "Secret"}})
	r.write(20*time.Second, 2, "create", "ReplicaSet/a")
	r.Write(&trace.Event{At: 20 * time.Second, Type: trace.TypeEnqueue, Actor: actor, Trigger: trace.Ref{Kind: "Experiment"}})
	got := r.points(t, Stale)
	beginsWith(t, got, "the cache of ReplicaSet by operator is 5s behind, from 19s for 2s")
	if strings.Contains(strings.Join(got, ""), "Node") {
		t.Errorf("a kind that never changes has a point: %q", got)
	}
}

func TestSetUpComesLastAndAlikeCallsOnce(t *testing.T) {
	r := ofAProgram()
	r.write(time.Second, 0, "update", "Secret/cert", "data.key")
	r.write(time.Second, 0, "update", "Lease.coordination.k8s.io/lock", "spec.renewTime")
	r.write(time.Second, 100, "update", "ValidatingWebhookConfiguration.admissionregistration.k8s.io/hooks", "webhooks.x")
	r.write(time.Second, 200, "create", "Stranger/a")
	for i := range int64(5) {
		r.write(2*time.Second, 1+i, "update", fmt.Sprint("ConfigMap/c", i), "data.x")
		r.write(2*time.Second, 1+i, "patch", fmt.Sprint("Deployment/d", i), "spec.template")
	}
	got := r.points(t, Crash)
	beginsWith(t, got,
		"crash after call 1 of update ConfigMap c0 by operator, down for 10s", "crash of operator at 3s, down for 10s",
		"crash after call 1 of patch Deployment d0 by operator, down for 10s", "crash after call 1 of update Secret cert by operator, down for 10s")
	if len(got) != 5 {
		t.Errorf("got %q", got)
	}
}

func TestScatterKeepsEveryItem(t *testing.T) {
	for n := range 20 {
		var items []int
		for i := range n {
			items = append(items, i)
		}
		got := slices.Clone(scatter(items))
		if n > 2 && (got[1] != n-1 || got[2] != (n-1)/2) {
			t.Errorf("%d items begin with %v", n, got[:3])
		}
		if slices.Sort(got); !slices.Equal(got, items) {
			t.Errorf("%d items became %v", n, got)
		}
	}
}
