package scenario_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

func TestSteps(t *testing.T) {
	p := mustPlan(t, `params: {n: 0}
timeline:
  - at: 1m
    restart:
  - {when: errors > 0, repeat: {count: 3, every: 10s}, restart: {down: "${duration('1s') * (i + 1)}", graceful: true}}
  - {at: 2h, optional: true, restart: {}}
  - {at: 1h, repeat: {count: "${n}"}, delete: {kind: Pod, optional: true}}
`, Input{})
	var got []string
	for _, s := range p.Timeline {
		got = append(got, fmt.Sprintf("%s line %d at %s when %q %dx%s %t", s.Name, s.Pos.Line, s.At, s.When.Source, s.Count, s.Every, s.Optional))
	}
	equal(t, "steps", got, []string{
		`timeline[0] line 7 at 1m0s when "" 1x0s false`, `timeline[1] line 9 at 0s when "errors > 0" 3x10s false`,
		`timeline[2] line 10 at 2h0m0s when "" 1x0s true`, `timeline[3] line 11 at 1h0m0s when "" 0x0s true`,
	})
	equal(t, "bare restart", actionOf[*timeline.Restart](t, p, 0, 0), &timeline.Restart{})
	equal(t, "third restart", actionOf[*timeline.Restart](t, p, 1, 2), &timeline.Restart{Down: 3 * time.Second, Graceful: true})
}

func TestApply(t *testing.T) {
	p := mustPlan(t, `params: {country: NO, wait: 60m}
timeline:
  - at: 0s
    repeat: {count: 3}
    apply:
      - file: one.yaml
      - apiVersion: example.com/v1
        kind: Widget
        metadata: {name: "w-${i}", namespace: team, labels: {index: "${i}"}}
        spec: {size: "${i * 2}", wait: "${wait}", enabled: yes, free: [no, 010, 1e3, 2026-01-01, "${country}", {y: 1.5}]}
        status: {phase: Ready}
      - apiVersion: v1
        kind: List
        metadata: {resourceVersion: ""}
        items:
          - apiVersion: v1
            kind: Node
            metadata:
              {name: a, namespace: x, uid: u, resourceVersion: "5", generation: 2, creationTimestamp: 2025-01-01T00:00:00Z, managedFields: [{manager: m}]}
      - {apiVersion: v1, kind: SecretList, items: [{metadata: {generateName: s-}}]}
`, Input{})
	objects := func() (all []object) {
		for _, m := range actionOf[*timeline.Apply](t, p, 0, 2).Manifests {
			all = append(all, m.Object)
		}
		return all
	}
	want := []object{
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "from-file", "namespace": "default"}, "data": object{"script": "echo ${HOME}"}},
		{
			"apiVersion": "example.com/v1", "kind": "Widget",
			"metadata": object{"name": "w-2", "namespace": "team", "labels": object{"index": "2"}},
			"spec":     object{"size": int64(4), "wait": "60m", "enabled": true, "free": []any{false, int64(8), int64(1000), "2026-01-01", "NO", object{"true": 1.5}}},
			"status":   object{"phase": "Ready"},
		},
		{"apiVersion": "v1", "kind": "Node", "metadata": object{"name": "a"}},
		{"apiVersion": "v1", "kind": "Secret", "metadata": object{"generateName": "s-", "namespace": "default"}},
	}
	first := objects()
	equal(t, "objects", first, want)
	for _, o := range first {
		clear(o["metadata"].(object))
	}
	equal(t, "objects after the caller changed its own", objects(), want)
}

func TestAppliedCRDAddsItsKind(t *testing.T) {
	p := mustPlan(t, `measures: {gadgets: {count: {kind: Gadget}}}
timeline:
  - {at: 1m, apply: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}}
  - {at: 0s, apply: {file: gadget.yaml}}
`, Input{})
	equal(t, "resource", p.Measures[0].Objects.Kind.Resource, "gadgets")
	if _, err := testCatalog().ByName("Gadget"); err == nil {
		t.Error("the system's own catalog was changed")
	}
}

func TestTargets(t *testing.T) {
	for target, want := range map[string]string{
		"kind: Pod, name: a":  "default/a ",
		"kind: Node, name: a": "/a ",
		"kind: Pod":           "/ ",
		"kind: Pod, namespace: x, selector: 'a in (b,c)'":                                            "x/ a in (b,c)",
		"kind: Pod, selector: {b: 1, a: true}":                                                       "/ a=true,b=1",
		"kind: Pod, selector: {matchLabels: {a: b}, matchExpressions: [{key: c, operator: Exists}]}": "/ a=b,c",
	} {
		d := actionOf[*timeline.Delete](t, mustPlan(t, atZero("delete: {"+target+"}"), Input{}), 0, 0)
		equal(t, target, fmt.Sprintf("%s/%s %s", d.Target.Namespace, d.Target.Name, d.Target.Selector), want)
		equal(t, "propagation", d.Propagation, "Background")
	}
	equal(t, "orphan", actionOf[*timeline.Delete](t, mustPlan(t, atZero("delete: {kind: Pod, propagation: orphan}"), Input{}), 0, 0).Propagation, "Orphan")
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"service: cloud, operation: [A, B], path: /v1/*, error: 503, latency: 1s, probability: 0.5": "error 503 and latency on cloud A/B /v1/* with probability 0.5",
		"verb: [create, write], kind: Pod, namespace: a, name: b, subresource: status, crash: before, down: 1s, for: 1m, times: 2, skip: 3": "crash before on the API " +
			"create/update/patch/delete/deletecollection Pod a/b status from call 4 2 times for 1m",
		"service: api, operation: get, lostReply: true": "lostReply on the API get",
		"kind: Pod, watchLag: 1s, dropWatch: true":      "watchLag and dropWatch on the API Pod",
		"error: 500, for: 0s, optional: true":           "error 500 on the API with probability 0",
		"lostReply: false, optional: true":              "on the API with probability 0",
	} {
		equal(t, text, actionOf[timeline.Fault](t, mustPlan(t, atZero("fault: {"+text+"}"), Input{}), 0, 0).String(), want)
	}
	equal(t, "the object itself", actionOf[timeline.Fault](t, mustPlan(t, atZero("fault: {subresource: '', error: 500}"), Input{}), 0, 0).Subresource, new(""))
}

func TestReactions(t *testing.T) {
	p := mustPlan(t, `reactions:
  - when: {kind: Widget, where: self.spec.size > 1}
    after: {median: "${self.spec.wait}", p99: 1h}
    patch:
      kind: ${self.kind}
      namespace: ${self.metadata.namespace}
      name: ${self.metadata.name}
      subresource: status
      merge: {status: {phase: "size ${self.spec.size}"}}
  - when: {kind: Widget}
    optional: true
    apply: ${self.spec.free}
`, Input{})
	secret := object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "${not expanded}", "namespace": "x"}}
	self := object{"kind": "Widget", "metadata": object{"name": "a", "namespace": "b"}, "spec": object{"size": int64(2), "wait": "5s", "free": secret}}
	first, second := p.Reactions[0], p.Reactions[1]
	after, err := first.After(self)
	equal(t, "after", []any{after, err}, []any{chance.Delay{Median: 5 * time.Second, P99: time.Hour}, nil})
	action, err := first.Action(self)
	if err != nil {
		t.Fatal(err)
	}
	patch := action.(*timeline.Patch)
	equal(t, "patch", []any{first.Name, first.When.Where.Source, patch.Target.Kind.Kind, patch.Target.Namespace, patch.Target.Name, patch.Subresource, patch.Merge},
		[]any{"reactions[0]", "self.spec.size > 1", "Widget", "b", "a", "status", object{"status": object{"phase": "size 2"}}})
	if action, err = second.Action(self); err != nil {
		t.Fatal(err)
	}
	equal(t, "apply", []any{second.Optional, action.(*timeline.Apply).Manifests[0].Object}, []any{true, secret})
}

func BenchmarkRepetition(b *testing.B) {
	p := mustPlan(b, oneStep(`{at: 0s, repeat: {count: 100000}, apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: "w-${i}"}, spec: {size: "${i % 7}"}}}`), Input{})
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		actionOf[*timeline.Apply](b, p, 0, i)
	}
}
