package timeline

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestStepsKeepTheirOrderAndMustHaveAnEffect(t *testing.T) {
	files, err := scenario.NewFormat(scenario.Vocabulary{Verbs: Verbs()}).Parse("t.yaml", []byte(`
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: t
duration: 1h
timeline:
  - {at: 1m, repeat: {count: 2, every: 1m}, patch: {kind: Secret, name: s, merge: {type: Opaque}}}
  - {at: 2m, delete: {kind: Secret, name: s}}
  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: s}}}
  - {at: 3m, delete: {kind: Secret, name: s}}
reactions:
  - {when: {kind: Pod}, delete: {kind: Pod}}
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := files[0].Plan(scenario.Input{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = kerneltest.Play(t, func(k *kernel.Kernel) {
		c, err := cluster.Open(cluster.Config{Kernel: k, Network: network.New(k, nil), Emit: func(*trace.Event) {}})
		if k.StopOn(err); err != nil {
			return
		}
		line := New(Config{
			Plan: plan, Kernel: k, Clusters: cluster.Set{c},
			Emit: func(e *trace.Event) { got = append(got, fmt.Sprint(k.Now(), " ", e.Message)) },
			Fail: func(name, expected, _ string) { got = append(got, name+": "+expected) },
		})
		k.StopOn(line.Begin())
		k.At(time.Hour, line.RequireEffects)
	})
	want := []string{
		"0s apply Secret default/s", "1m0s patch Secret default/s", "2m0s patch Secret default/s", "2m0s delete Secret default/s", "3m0s delete Secret default/s",
		"timeline[3]: the delete has a target", "timeline[0]: the patch changes something", "reactions[0]: the reaction happens",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
