package simtest

import (
	"context"
	"fmt"
	"runtime/debug"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/internal/frontend/suite"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// emptyScenario is for a test that brings none.
const emptyScenario = `{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: driven, duration: 30d}`

// Drive runs test beside the system's manager, on virtual time, with an
// administrator's client that reads past the cache. Time passes whenever the
// test waits: time.Sleep(time.Hour), or Gomega's Eventually with a timeout of
// hours, takes milliseconds. The run ends when test returns, unless the scenario has
// steps, faults or reactions left: then it is played to its end.
//
// The scenario may be nil, which gives an empty cluster for 30 days. One that is
// given brings its config, services, timeline and checks; a check that fails
// fails t, and so does a test that outlasts the scenario's duration.
//
// The test may call t.Fatal and t.Skip, or fail a Ginkgo spec; pass GinkgoTB()
// as t there. It must use the context that it is given and not one from outside,
// and not call t.Run. The run is in this process.
func Drive(t testing.TB, system sim.System, scenario *sim.Scenario, test func(ctx context.Context, c client.WithWatch), opts ...sim.Option) *sim.Result {
	t.Helper()
	if scenario == nil {
		empty, err := sim.Parse("", []byte(emptyScenario), nil)
		if err != nil {
			t.Fatal(err)
		}
		scenario = empty[0]
	}
	// It is buffered and never waited on, since it crosses the edge of virtual time.
	ended := make(chan testEnd, 1)
	drive := func(ctx context.Context, config *rest.Config) {
		end := testEnd{exited: true}
		defer func() {
			if end.panicked = recover(); end.panicked != nil {
				end.stack = debug.Stack()
			}
			if ctx.Err() == nil {
				ended <- end
			}
		}()
		var c client.WithWatch
		if c, end.err = client.NewWithWatch(config, client.Options{Scheme: system.Scheme}); end.err == nil {
			test(ctx, c)
		}
		end.exited = false
	}
	var outcome supervise.Outcome
	outcome.Result, outcome.Err = sim.Run(t.Context(), system, scenario, append(opts[:len(opts):len(opts)], func(o *runopts.Options) { o.Drive = drive })...)
	report, passed := suite.Report(outcome, "")
	if len(ended) == 0 && outcome.Err == nil {
		t.Fatalf("the test had not returned when scenario %s ended\n%s", scenario.Name(), report)
	}
	t.Log("\n" + report)
	if len(ended) > 0 {
		(<-ended).repeat(t)
	}
	if !passed {
		t.FailNow()
	}
	return outcome.Result
}

// testEnd is how a driving test ended.
type testEnd struct {
	err      error
	exited   bool
	panicked any
	stack    []byte
}

// repeat ends the calling goroutine as the test ended its own.
func (e testEnd) repeat(t testing.TB) {
	t.Helper()
	switch {
	case e.panicked != nil:
		if fmt.Sprintf("%T", e.panicked) != "types.GinkgoError" { // which is how a spec fails
			t.Logf("the test panicked in:\n%s", e.stack)
		}
		panic(e.panicked)
	case e.err != nil:
		t.Fatal(e.err)
	case e.exited && t.Skipped():
		t.SkipNow()
	case e.exited:
		t.FailNow()
	}
}
