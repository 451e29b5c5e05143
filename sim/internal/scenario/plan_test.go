package scenario_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

type object = map[string]any

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	p := mustPlan(t, "description:\ntimeline:\nmeasures:\nvariants:\nconfig:\n", Input{})
	equal(t, "variant", p.Variant, "default")
	equal(t, "start", p.Start.Format(time.RFC3339), "2026-01-01T00:00:00Z")
	equal(t, "cluster", p.Cluster, Cluster{
		Latency:  chance.Delay{Median: 3 * time.Millisecond, P99: 15 * time.Millisecond},
		WatchLag: chance.Delay{Median: 2 * time.Millisecond, P99: 20 * time.Millisecond},
		Replicas: 1, Actors: map[string]Actor{},
	})
	if _, given := p.Config.Given(); given || p.Converged != nil {
		t.Errorf("config given: %t, converged: %v", given, p.Converged)
	}
}

func TestSeveralScenariosInAFile(t *testing.T) {
	second := strings.Replace(head, "test", "second", 1) + "seed: 7\nsystem: s\ndescription: Costs ${a\nparams: {b: 1, a: 2}\nvariants: [{name: z}, {name: default}]\n"
	files, err := run.Format.Parse("s.yaml", []byte("---\n"+head+"---\n---\n# nothing\n---\n"+second), nil)
	if err != nil || len(files) != 2 {
		t.Fatal(files, err)
	}
	f := files[1]
	equal(t, "first seed", files[0].Seed, int64(1))
	equal(t, "second", []any{f.Name, f.System, f.Seed, f.Pos.Line, f.Params(), f.Variants()},
		[]any{"second", "s", int64(7), 10, []string{"b", "a"}, []string{"default", "z"}})
	if p, err := f.Plan(Input{}); err != nil || p.Description != "Costs ${a" {
		t.Errorf("a description was expanded: %v", err)
	}
	_, err = f.Plan(Input{Variant: "defalut"})
	wantBad(t, err, "s.yaml: ", `did you mean "default"`)
}

func TestCluster(t *testing.T) {
	c := mustPlan(t, `
cluster:
  latency: 0
  replicas: 2
  actors: {scheduler: false, jobs: true, kubelet: {start: {median: 1s, p99: 1m}}}
  rbac:
    enforceOwnerReferences: yes
    deny:
      - {kind: Widget, subresource: finalizers, verbs: update}
      - {apiGroups: ["", example.com], resources: [pods/eviction, widgets], verbs: [get, write]}
      - {apiGroups: [batch], resources: ["*"], verbs: [get]}
`, Input{}).Cluster
	var denied []string
	for _, d := range c.Deny {
		denied = append(denied, fmt.Sprint(d.Kind.Kind, "/", d.Subresource, d.Verbs))
	}
	equal(t, "deny", denied, []string{
		"Widget/finalizers[update]",
		"Pod/eviction[get create update patch delete deletecollection]", "Widget/[get create update patch delete deletecollection]",
		"CronJob/[get]", "CronJob/status[get]", "CronJob/finalizers[get]", "Job/[get]", "Job/status[get]", "Job/finalizers[get]",
	})
	equal(t, "rest", []any{c.Latency, c.Replicas, c.EnforceOwnerReferences, c.Actors["scheduler"].Off, c.Actors["jobs"].Off, c.Actors["kubelet"].Delays},
		[]any{chance.Delay{}, 2, true, true, false, map[string]chance.Delay{"start": {Median: time.Second, P99: time.Minute}}})
}

func TestServices(t *testing.T) {
	p := mustPlan(t, `services:
  dns:
    rateLimit: {perSecond: 2.5}
    hosts: DNS.example.com
    operations: {Get: {latency: 1s}}
    replies:
      - {method: get, path: /zones/*, body: {country: NO, ttl: 60s, n: 1}}
      - {status: 404, headers: {retry-after: 5}, body: none}
timeline:
  - {at: 0s, fault: {service: billing, error: 500}}
  - {at: 0s, fault: {service: cloud, error: 500}}
measures:
  a: {calls: {service: billing}}
  b: {calls: {service: dns}}
`, Input{})
	dns := p.Services["dns"]
	equal(t, "limit", dns.RateLimit, &RateLimit{PerSecond: 2.5, Burst: 3})
	equal(t, "latency", []any{dns.Latency, dns.Operations["Get"].Latency}, []any{(*chance.Delay)(nil), &chance.Delay{Median: time.Second}})
	equal(t, "hosts", dns.Hosts, []string{"dns.example.com"})
	equal(t, "replies", dns.Replies, []Reply{
		{Method: "GET", Path: "/zones/*", Status: 200, Headers: map[string]string{"Content-Type": "application/json"}, Body: []byte(`{"country":"NO","n":1,"ttl":"60s"}`)},
		{Status: 404, Headers: map[string]string{"Retry-After": "5"}, Body: []byte("none")},
	})
	equal(t, "undeclared", p.Undeclared, map[string]input.Pos{"billing": {File: "s.yaml", Line: 14}})
}

func TestMeasuresAndChecks(t *testing.T) {
	p := mustPlan(t, `params: {n: 3, who: "o'x"}
measures:
  size: {sum: {kind: Widget, selector: {a: b}, of: 1, by: self.metadata.namespace, where: "self.metadata.name == 'w-${who}'"}}
  evictions: {calls: {service: api, verb: create, kind: Pod, subresource: eviction, status: 429}}
  lookups: {calls: {service: cloud, operation: [A, B], status: [200, 503]}}
  all-calls:
    calls:
  left: {state: {service: cloud, key: left}}
  depth: {metric: {name: workqueue_depth, labels: {name: widget}}}
converged: {when: "left == ${n + 1}", ignoreBlips: 5s, recoveryFrom: 0s}
invariants: {z: true, a: left >= 0}
expect: {b: "${left < n}"}
findings: {fight: fail}
show: [left, spent, writes]
timeline: [{at: 0s, restart: }]
variants: [{name: default, fails: [converged, z, b, fight, manager-runs, "timeline[0]"]}]
`, Input{})
	size, evictions, lookups := p.Measures[0], p.Measures[1].Calls, p.Measures[2].Calls
	equal(t, "sum", []any{size.Type, size.Objects.Kind.Kind, size.Objects.Namespace, size.Objects.Selector.String(), Source(size.Value.Get("of")), Text(size.Value.Get("by")), size.Objects.Where.Source},
		[]any{"sum", "Widget", "", "a=b", Expr{Pos: input.Pos{File: "s.yaml", Line: 7}, Source: "1"}, "self.metadata.namespace", `self.metadata.name == 'w-o\'x'`})
	equal(t, "API calls", []any{evictions.Service, evictions.Operations, evictions.Statuses, evictions.Kind.Kind, *evictions.Subresource},
		[]any{"", []string{"create"}, []int{429}, "Pod", "eviction"})
	equal(t, "service calls", lookups, Calls{Service: "cloud", Operations: []string{"A", "B"}, Statuses: []int{200, 503}})
	equal(t, "all calls", p.Measures[3].Calls, Calls{})
	equal(t, "state and metric", []any{TextMap(p.Measures[4].Value), p.Measures[5].Metric, p.Measures[5].Labels},
		[]any{map[string]string{"service": "cloud", "key": "left"}, "workqueue_depth", map[string]string{"name": "widget"}})
	equal(t, "converged", []any{p.Converged.When.Source, p.Converged.IgnoreBlips, p.Converged.RecoveryFrom},
		[]any{"left == (n + 1)", 5 * time.Second, new(time.Duration(0))})
	equal(t, "checks", []string{p.Invariants[0].Name, p.Invariants[0].Expr.Source, p.Invariants[1].Name, p.Expect[0].Expr.Source},
		[]string{"z", "true", "a", "(left < n)"})
	equal(t, "names", [][]string{p.Show, p.Fails}, [][]string{{"left", "spent", "writes"}, {"converged", "z", "b", "fight", "manager-runs", "timeline[0]"}})
}

func TestVariantsMerge(t *testing.T) {
	const body = `params: {n: 1, m: {a: 1, b: 2}}
config: ${m}
env: {A: "${n}", B: b}
cluster: {latency: {median: 1s, p99: 2s}}
expect: {a: true, b: true}
variants:
  - {name: default, env: {C: c}, fails: a}
  - name: other
    params: {n: 2, m: {b: 3}}
    config: {c: "${n}"}
    env: {B: null}
    cluster: {latency: {p99: 3s}}
    expect: {a: ~, b: false, c: true}
    services:
`
	base := mustPlan(t, body, Input{})
	equal(t, "base", []any{base.Env, base.Fails}, []any{map[string]string{"A": "1", "B": "b", "C": "c"}, []string{"a"}})

	p := mustPlan(t, body, Input{Variant: "other", Set: map[string]string{"n": "5"}})
	var config map[string]int
	if err := p.Config.Decode(&config); err != nil {
		t.Fatal(err)
	}
	equal(t, "config", config, map[string]int{"a": 1, "b": 3, "c": 5})
	equal(t, "env", p.Env, map[string]string{"A": "5"})
	equal(t, "latency", p.Cluster.Latency, chance.Delay{Median: time.Second, P99: 3 * time.Second})
	equal(t, "checks", []any{len(p.Expect), p.Expect[0].Expr.Source, p.Expect[1].Name, p.Fails}, []any{2, "false", "c", []string(nil)})
}

func TestDigestFollowsMeaning(t *testing.T) {
	const body = "params: {n: 1}\nenv: {A: a, B: b}\ntimeline: [{at: 0s, apply: {file: one.yaml}}]\nvariants: [{name: v}]\n"
	want := mustPlan(t, body, Input{}).Digest
	for change, same := range map[[2]string]bool{
		{"{A: a, B: b}", "\n  B: 'b' # why\r\n  A: \"a\""}: true,
		{"params", "description: Words.\nparams"}:          true,
		{"{name: v}", "{name: v, env: {A: z}}"}:            true,
		{"n: 1", "n: 2"}:                                   false,
		{"n: 1", "n: '1'"}:                                 false,
		{"A: a", "A: z"}:                                   false,
		{"0s", "1s"}:                                       false,
	} {
		if got := mustPlan(t, strings.Replace(body, change[0], change[1], 1), Input{}).Digest; (got == want) != same {
			t.Errorf("%q: same digest is %t, want %t", change, !same, same)
		}
	}
	files, err := run.Format.Parse("s.yaml", []byte(head+body), func(string) ([]byte, error) {
		return []byte("{apiVersion: v1, kind: Secret, metadata: {name: a}}"), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if p, err := files[0].Plan(Input{}); err != nil || p.Digest == want {
		t.Errorf("another applied file gave the same digest (error: %v)", err)
	}
}
