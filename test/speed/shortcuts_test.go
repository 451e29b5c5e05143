package speed

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
)

// outcome is all that two runs must have in common.
type outcome struct {
	result *sim.Result
	// managers has the managedFields after each change, which the trace's hash leaves out.
	managers string
}

func playEitherWay(t *testing.T, system sim.System, name string, off bool, options []sim.Option) (o outcome, allocations uint64) {
	var managers bytes.Buffer
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	o.result = player(t, system, name)(append(options, func(run *runopts.Options) {
		run.NoShortCuts = off
		run.Observe = func(e *trace.Event) {
			if e.Change != nil {
				metadata, _ := e.Change.New["metadata"].(map[string]any)
				fmt.Fprintln(&managers, e.Object, metadata["managedFields"])
			}
		}
	})...)
	runtime.ReadMemStats(&after)
	o.managers = managers.String()
	return o, after.Mallocs - before.Mallocs
}

func TestShortCutsChangeNoRun(t *testing.T) {
	// Between them these have conflicts, refusals, lost replies, crashes, an election, Events and the cluster's own actors.
	sizes := map[string][]sim.Option{
		"busy": {sim.WithParam("objects", "100")}, "churn": {sim.WithParam("changes", "50")}, "pods": {sim.WithParam("pods", "15")},
		"jobs": {sim.WithParam("jobs", "5")}, "schedule": {sim.WithParam("minutes", "6")}, "fleet-overload": {sim.WithParam("hosts", "12")},
		"host-flaky-api": nil, "health-flaky-api": nil, "account-crash": nil, "leader-failover": nil, "default-crash": nil,
	}
	for name, options := range sizes {
		t.Run(name, func(t *testing.T) {
			for _, system := range append(scenarios.All(), widgets()) {
				if embedded(t, system, name) == nil {
					continue
				}
				plain, more := playEitherWay(t, system, name, true, options)
				quick, fewer := playEitherWay(t, system, name, false, options)
				if !reflect.DeepEqual(quick.result, plain.result) {
					t.Errorf("with short cuts: %+v\nwithout: %+v", quick.result, plain.result)
				}
				if quick.managers != plain.managers {
					t.Errorf("the managedFields differ: %s", firstDifference(quick.managers, plain.managers))
				}
				if fewer >= more {
					t.Errorf("%d allocations with short cuts and %d without: the switch does nothing", fewer, more)
				}
				return
			}
			t.Error("no system has this scenario")
		})
	}
}

func firstDifference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	const around = 400
	from := max(0, at-around)
	return fmt.Sprintf("\n%s\nagainst\n%s", a[from:min(len(a), at+around)], b[from:min(len(b), at+around)])
}
