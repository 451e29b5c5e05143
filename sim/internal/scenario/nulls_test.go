package scenario_test

import (
	"encoding/json"
	"testing"

	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

func TestANullParamLeavesAFieldOut(t *testing.T) {
	const body = `params: {size: null, tier: gold}
env: {SIZE: "${size}", GIVEN: "${size != null}"}
timeline:
  - at: 0s
    apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, labels: {tier: "${tier}"}, finalizers: ["${tier}"]}, spec: {size: "${size}"}}
  - {at: 1m, patch: {kind: Widget, name: w, merge: {metadata: {finalizers: ["${tier}"]}, spec: {size: "${size}"}}}}
  - {at: 2m, fault: {error: 500, times: "${size}", optional: "${size == null ? null : true}"}}
variants:
  - {name: swapped, params: {size: 3, tier: null}, env: {TIER: "${tier}"}}
`
	const (
		withTier = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"finalizers":["gold"],"labels":{"tier":"gold"},"name":"w","namespace":"default"},"spec":{}},` +
			`{"metadata":{"finalizers":["gold"]},"spec":{"size":null}},0,{"GIVEN":"false"}`
		withSize = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"finalizers":[],"labels":{},"name":"w","namespace":"default"},"spec":{"size":3}},` +
			`{"metadata":{"finalizers":[]},"spec":{"size":3}},3,{"GIVEN":"true","SIZE":"3"}`
	)
	for _, c := range []struct {
		in   Input
		want string
	}{
		{Input{}, withTier},
		{Input{Variant: "swapped"}, withSize},
		{Input{Set: map[string]string{"size": "3", "tier": "null"}}, withSize},
	} {
		p := mustPlan(t, body, c.in)
		got, err := json.Marshal([]any{
			actionOf[*timeline.Apply](t, p, 0, 0).Manifests[0].Object, actionOf[*timeline.Patch](t, p, 1, 0).Merge, actionOf[timeline.Fault](t, p, 2, 0).Times, p.Env,
		})
		if err != nil || string(got) != "["+c.want+"]" {
			t.Errorf("%+v: got %s (%v)\nwant [%s]", c.in, got, err, c.want)
		}
	}
}

func TestANullParamHidesNoMistake(t *testing.T) {
	for text, says := range map[string]string{
		`timeline: [{at: 0s, delete: {kind: "${p}"}}]`:             `needs the key "kind"`,
		`timeline: [{at: 0s, delete: {kind: Pod, nname: "${p}"}}]`: `did you mean "name"`,
		`env: {A: "size-${p}"}`:                                    "within text must give text",
		`timeline: [{at: 0s, apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {szie: "${p}"}}}]`: `did you mean "size"`,
	} {
		_, err := load(head+"params: {p: null}\n"+text, Input{})
		wantBad(t, err, "s.yaml:6: ", says)
	}
}
