package story

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

type fieldMap = map[string]any

// script writes a trace as a run does, an event each second.
type script struct {
	actor     string
	events    []*trace.Event
	store     map[trace.Ref]fieldMap
	version   int
	reconcile int64
	running   bool
}

func newScript(actor string) *script {
	s := &script{actor: actor, store: map[trace.Ref]fieldMap{}}
	s.add(trace.Event{Type: trace.TypeRun, Run: &trace.Run{APIVersion: trace.APIVersion, Caches: true}})
	return s
}

func pod(name string) trace.Ref { return trace.Ref{Kind: "Pod", Namespace: "shop", Name: name} }

func (s *script) add(e trace.Event) *trace.Event {
	e.Seq, e.At = int64(len(s.events)), time.Duration(len(s.events))*time.Second
	if e.Actor == "" {
		e.Actor = s.actor
		if s.running && e.Type != trace.TypeWatch {
			e.Controller, e.Reconcile = "pods", s.reconcile
		}
	}
	s.events = append(s.events, &e)
	return &e
}

// put stores an object with one label, or deletes it for none. Outside a reconcile it is the scenario's doing.
func (s *script) put(ref trace.Ref, app string, more ...fieldMap) *trace.Event {
	s.version++
	e := trace.Event{Type: trace.TypeChange, Object: ref, Change: &trace.Change{Op: "updated", Old: s.store[ref]}}
	if app == "" {
		e.Change.Op = "deleted"
	} else {
		e.Change.New = fieldMap{"metadata": fieldMap{"resourceVersion": strconv.Itoa(s.version), "labels": fieldMap{"app": app}}}
		for _, data := range more {
			e.Change.New["data"] = data
		}
	}
	if e.Change.Old == nil {
		e.Change.Op = "created"
	}
	if !s.running {
		e.Actor = trace.ScenarioActor
	}
	s.store[ref] = e.Change.New
	return s.add(e)
}

func (s *script) watch(labels string, through int64) {
	s.add(trace.Event{Type: trace.TypeWatch, Object: trace.Ref{Kind: "Pod"}, Watch: &trace.Watch{Selectors: trace.Selectors{Labels: labels}, Through: through}})
}

var request = trace.Ref{Namespace: "shop", Name: "a"}

func (s *script) enqueue(cause trace.Cause, trigger trace.Ref, version int, delay time.Duration) {
	s.add(trace.Event{Type: trace.TypeEnqueue, Controller: "pods", Object: request, Cause: cause, Trigger: trigger, Version: strconv.Itoa(version), Delay: delay})
}

func (s *script) during(work func()) {
	s.reconcile, s.running = s.reconcile+1, true
	s.add(trace.Event{Type: trace.TypeReconcileStart, Object: request})
	work()
	s.add(trace.Event{Type: trace.TypeReconcileEnd, Object: request})
	s.running = false
}

// get finds nothing for version 0.
func (s *script) get(ref trace.Ref, version int) {
	s.add(trace.Event{Type: trace.TypeRead, Object: ref, Version: strconv.Itoa(version), Read: &trace.CacheRead{Found: min(version, 1)}})
}

func (s *script) list(selectors trace.Selectors) {
	s.add(trace.Event{Type: trace.TypeRead, Object: pod(""), Read: &trace.CacheRead{Selectors: selectors}})
}

func (s *script) tell(t *testing.T, ref trace.Ref, options Options) string {
	t.Helper()
	var file bytes.Buffer
	w := trace.NewWriter(&file)
	for _, e := range s.events {
		w.Write(e)
	}
	if w.Write(&trace.Event{Type: trace.TypeEnd}); w.Flush() != nil {
		t.Fatal(w.Flush())
	}
	return read(t, file.Bytes()).Tell(ref, options).String()
}

func read(t *testing.T, file []byte) *Reader {
	t.Helper()
	r := NewReader(func(trace.Ref) bool { return true })
	for e, err := range trace.Read(bytes.NewReader(file)) {
		if err != nil {
			t.Fatal(err)
		}
		r.Observe(e)
	}
	return r
}

// says requires each part, in any spacing. A part that begins with ! must be missing.
func says(t *testing.T, story string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(strings.Join(strings.Fields(story), " "), part) == unwanted {
			t.Errorf("is %q there? Want %t, in:%s", part, !unwanted, story)
		}
	}
}

func TestAWakeIsTheWriteOfItsVersionAndNotTheLatest(t *testing.T) {
	s := newScript("manager-0")
	s.put(pod("b"), "one")
	s.put(pod("b"), "two")
	s.put(pod("b"), "")
	s.put(pod("b"), "again")
	for version, want := range map[int]string{2: `2s scenario updated Pod shop/b: metadata.labels.app: "one" -> "two"`, 3: "3s scenario deleted Pod shop/b"} {
		s := *s
		s.enqueue(trace.CauseWatch, pod("b"), version, 0)
		s.during(func() {
			s.add(trace.Event{Type: trace.TypeCall, Object: pod("a"), Call: &trace.Call{Operation: "create", Status: 403}})
		})
		says(t, s.tell(t, pod("a"), Options{}), "manager-0 sent create Pod shop/a: 403", "woken by the watch event for: "+want)
	}
}

func TestATimerThatHasNotRunOutWakesNothing(t *testing.T) {
	s := newScript("manager-0")
	s.enqueue(trace.CauseBackoff, trace.Ref{}, 0, 5*time.Second)
	s.enqueue(trace.CauseSource, trace.Ref{}, 0, 0)
	s.during(func() { s.put(pod("a"), "one") })
	says(t, s.tell(t, pod("a"), Options{}), "came from no watch", "!backoff")
	s.during(func() { s.put(pod("b"), "one") })
	says(t, s.tell(t, pod("b"), Options{}), "by a retry after a backoff of 5s")
	s.during(func() { s.put(pod("c"), "one") })
	says(t, s.tell(t, pod("c"), Options{}), "by something that the trace does not show")
}

func TestAReadIsStaleOnlyByWhatItAskedFor(t *testing.T) {
	for want, act := range map[string]func(*script){
		"get Pod shop/old: as written at 2s stale it had not yet seen: 4s scenario updated":   func(s *script) { s.get(pod("old"), 1) },
		"get Pod shop/old: up to date 9s wrote":                                               func(s *script) { s.get(pod("old"), 2) },
		"get Pod shop/new: not found, though it existed stale it had not yet seen: 5s":        func(s *script) { s.get(pod("new"), 0) },
		"get Pod shop/unwatched: not found, though it existed 9s wrote":                       func(s *script) { s.get(pod("unwatched"), 0) },
		"get Pod shop/none: not found 9s wrote":                                               func(s *script) { s.get(pod("none"), 0) },
		"with app=db: 0 found stale it had not yet seen: 5s scenario created Pod shop/new 9s": func(s *script) { s.list(trace.Selectors{Labels: "app=db"}) },
		"with app=web: 0 found stale it had not yet seen: 4s":                                 func(s *script) { s.list(trace.Selectors{Labels: "app=web"}) },
		"with app=hidden: 0 found 9s wrote":                                                   func(s *script) { s.list(trace.Selectors{Labels: "app=hidden"}) },
		"with owner=a: 0 found; whether its index would have held what follows is not known":  func(s *script) { s.list(trace.Selectors{Fields: "owner=a"}) },
	} {
		s := newScript("manager-0")
		s.watch("app!=hidden", 0)
		s.watch("app!=hidden", s.put(pod("old"), "web").Seq)
		s.put(pod("old"), "api")
		s.put(pod("new"), "db")
		s.put(pod("unwatched"), "hidden")
		s.during(func() { act(s); s.put(pod("a"), "x") })
		says(t, s.tell(t, pod("a"), Options{}), want, "!unseen")
	}
}

func TestOfAProgramOnlyWhatItWasNotSentIsKnown(t *testing.T) {
	s := newScript("operator/0")
	s.watch("", 0)
	s.watch("", s.put(pod("a"), "one").Seq)
	s.put(pod("a"), "two")
	s.put(pod("stranger"), "one")
	s.during(func() { s.put(pod("child"), "one") })
	says(t, s.tell(t, pod("child"), Options{}), "unseen it had not yet seen: 4s scenario updated Pod shop/a", "unseen 1 change to objects with no tie",
		"cannot be seen", "!created Pod shop/a", "!stale", "!from the cache")

	s.add(trace.Event{Type: trace.TypeManagerStop, Message: "crash"})
	s.add(trace.Event{Type: trace.TypeManagerStart})
	s.watch("", 0)
	s.enqueue(trace.CauseWatch, pod("a"), 2, 0)
	s.during(func() { s.put(pod("later"), "one") })
	says(t, s.tell(t, pod("later"), Options{}), "by its cache's first list, after: 4s scenario updated", "!not yet seen")
	says(t, s.tell(t, pod("child"), Options{}), "operator/0 stopped: crash")
}

func TestALongStoryKeepsItsEndsAndTheMomentOfFailure(t *testing.T) {
	s := newScript("manager-0")
	for i := range 100 {
		s.put(pod("a"), fmt.Sprint("v", i+1))
	}
	says(t, s.tell(t, pod("a"), Options{Moments: []time.Duration{50 * time.Second}}),
		`app: "v1"`, "left out, from 3s to 48s: 46 writes", `"v49" -> "v50"`, "left out, from 51s to 1m38s: 48 writes", `-> "v100"`)
	says(t, s.tell(t, pod("a"), Options{All: true}), `"v29" -> "v30"`, "!left out")
}

func TestASecretsValuesStayHiddenAndItsKeysDoNot(t *testing.T) {
	s, secret := newScript("manager-0"), trace.Ref{Kind: "Secret", Name: "s"}
	s.put(secret, "x", fieldMap{"password": "hunter2", "user": "root"})
	s.put(secret, "x", fieldMap{"password": "hunter3", "user": "root"})
	says(t, s.tell(t, secret, Options{All: true}), `updated it data.password: "(hidden)" -> "(hidden)"`, "!hunter", `!data.user: "(hidden)" ->`)
}

func TestUsersTextStaysText(t *testing.T) {
	s := newScript("manager-0")
	s.during(func() { s.put(pod("a"), "x", fieldMap{"\x1b[2J\nforged": "\u009b\u202e"}) })
	if story := s.tell(t, pod("a"), Options{}); strings.ContainsAny(story, "\x1b\u009b\u202e") || strings.Contains(story, "\nforged") || !strings.Contains(story, "forged") {
		t.Errorf("%q", story)
	}
}

func TestAReleasedTraceSaysWhatItLacks(t *testing.T) {
	file, err := os.ReadFile("../trace/testdata/v1alpha1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	r := read(t, file)
	says(t, r.Tell(r.Objects()[0].Ref, Options{}).String(), " it ", "This trace is of an earlier release", "!up to date")
}

func TestNames(t *testing.T) {
	edge := pod("a")
	edge.Cluster = "edge"
	known := []Known{{Ref: pod("a")}, {Ref: edge}, {Ref: trace.Ref{Group: "networking.k8s.io", Kind: "Ingress", Namespace: "shop", Name: "a"}}, {Ref: trace.Ref{Kind: "Node", Name: "n"}}}
	for text, want := range map[string]string{
		"Pod/shop/a": "[Pod shop/a]", "Pod shop/a": "[Pod shop/a]", "pods/a": "[Pod shop/a]", "Pod shop/a in cluster edge": "[Pod shop/a in cluster edge]",
		"shop/a": "[Pod shop/a Ingress shop/a]", "ingresses.networking.k8s.io/a": "[Ingress shop/a]", "Node n": "[Node n]", "n": "[Node n]",
		"Pod/other/a": "[]", "Pod.apps/a": "[]", "x/Pod/shop/a": "[]", "": "[]",
	} {
		if got := fmt.Sprint(ParseName(text).Among(known)); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestAWriteAndItsCallAreOneLine(t *testing.T) {
	for want, c := range map[string]struct {
		object trace.Ref
		call   trace.Call
	}{
		"wrote created Pod shop/a (fault: crash after) 4s ended":       {pod("a"), trace.Call{Status: 201, Fault: "crash after"}},
		"wrote created Pod shop/a (fault: lostReply) 4s ended":         {pod(""), trace.Call{Status: 201, Fault: "lostReply"}},
		"wrote created Pod shop/a, but gave up waiting for the answer": {pod(""), trace.Call{}},
		"wrote created Pod shop/a, but the answer was 504":             {pod(""), trace.Call{Status: 504}},
		"wrote created Pod shop/a 3s sent create Pod shop/b: 409":      {pod("b"), trace.Call{Status: 409}},
	} {
		s := newScript("manager-0")
		c.call.Operation = "create"
		s.during(func() {
			s.put(pod("a"), "one")
			s.add(trace.Event{Type: trace.TypeCall, Object: c.object, Call: &c.call})
		})
		says(t, s.tell(t, pod("a"), Options{}), want, "!sent create Pod shop/a")
	}
}

func TestTheClustersActorsReadAsControllersAndAUsersKeepsItsName(t *testing.T) {
	s := newScript("manager-0")
	s.put(pod("a"), "one").Actor = "replicaSets"
	s.during(func() { s.put(pod("a"), "two").Controller = "deployments" })
	says(t, s.tell(t, pod("a"), Options{}), "1s the ReplicaSet controller created it", "3s deployments updated it")
}

func TestOwnersAreFollowedPastDeletionsAndNotInCircles(t *testing.T) {
	r := NewReader(func(trace.Ref) bool { return false })
	owned := func(actor string, ref, by trace.Ref, controls bool) {
		owner := fieldMap{"apiVersion": strings.TrimPrefix(by.Group+"/v1", "/"), "kind": by.Kind, "name": by.Name, "controller": controls}
		diff := fieldMap{"metadata": fieldMap{"ownerReferences": []any{owner}}}
		r.Observe(&trace.Event{Type: trace.TypeChange, Actor: actor, Object: ref, Change: &trace.Change{Op: "created", Diff: diff}})
	}
	set, fleet := trace.Ref{Group: "apps", Kind: "ReplicaSet", Namespace: "shop", Name: "r"}, trace.Ref{Group: "example.com", Kind: "Fleet", Name: "f"}
	owned("replicaSets", pod("a"), set, true)
	owned("operator/0", set, fleet, true)
	owned(trace.ScenarioActor, fleet, fleet, true)
	owned("operator/0", pod("loose"), set, false)
	owned("operator/0", pod("orphan"), pod("never"), true)
	r.Observe(&trace.Event{Type: trace.TypeChange, Actor: "kubelet", Object: pod("a"), Change: &trace.Change{Op: "deleted"}})
	for name, want := range map[string][]Owner{"a": {{set, true, true}, {fleet, true, false}}, "loose": nil, "orphan": {{pod("never"), false, false}}} {
		if got := r.Owners(pod(name)); !slices.Equal(got, want) {
			t.Errorf("%s has %#v, want %#v", name, got, want)
		}
	}
}
