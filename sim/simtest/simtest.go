// Package simtest runs scenarios under go test: as subtests with [Run], and as
// benchmarks with [Benchmark]. Its subpackage simginkgo makes Ginkgo specs.
//
//	func TestMain(m *testing.M) { simtest.Main(m, system) } // optional
//
//	func TestScenarios(t *testing.T) { simtest.Run(t, system, "scenarios") }
package simtest

import (
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/frontend/suite"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Main runs the tests, and gives each run of these systems a fresh process of
// the test binary. Runs then use every core and share no global state, and a
// controller that exits or hangs fails only its own subtest. Call it from
// TestMain, whose earlier statements are repeated for each run.
//
// Runs stay in the test's own process, one at a time, without Main, under
// -cover, with [sim.WithTrace] or [sim.WithDump], and for a System that is not one
// of those given here, such as a changed copy. Leave Main out for a debugger, or
// for a test that shares variables with its controller.
func Main(m *testing.M, systems ...sim.System) {
	suite.Serve(systems...)
	m.Run()
}

// processes bounds the children of all tests together.
var processes = make(chan struct{}, runtime.GOMAXPROCS(0))

// Run runs each variant of each scenario in a file or folder as the subtest
// scenario/variant, and returns when all are done. An empty path means the
// system's embedded scenarios. A subtest fails unless the checks that fail are
// exactly the variant's `fails`; with -v the others show their figures and findings.
//
// [sim.WithVariant] and [sim.WithParam] apply to the scenarios that have that
// variant or param. Run may be called from parallel tests.
func Run(t *testing.T, system sim.System, path string, opts ...sim.Option) {
	t.Helper()
	scenarios, err := suite.Load(system, path, opts)
	if err != nil {
		t.Fatal(err)
	}
	// t.Parallel would put the runs off until the caller has returned.
	var running sync.WaitGroup
	defer running.Wait()
	for _, s := range scenarios {
		if run := func() { t.Run(s.Name, func(t *testing.T) { runCases(t, s.Cases) }) }; s.Cases[0].Isolated() {
			running.Go(run)
		} else {
			run()
		}
	}
}

func runCases(t *testing.T, cases []suite.Case) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, c := range cases {
		run := func() { t.Run(c.Variant(), func(t *testing.T) { runCase(t, c) }) }
		if !c.Isolated() {
			run()
			continue
		}
		processes <- struct{}{}
		running.Go(func() {
			defer func() { <-processes }()
			run()
		})
	}
}

func runCase(t *testing.T, c suite.Case) {
	report, passed := c.Run(t.Context(), replay(t.Name()))
	_, _ = t.Output().Write([]byte(report))
	if !passed {
		t.Fail()
	}
}

// replay gives the command that runs one subtest alone.
func replay(name string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
	return "go test -run '" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
}

// Benchmark makes a sub-benchmark of each variant of each scenario in a file or
// folder, or of the embedded ones if path is empty. Beside wall time it reports
// virtual convergence and recovery time, evictions, reconciles and writes. The
// runs are in this process, so that profiles see them.
func Benchmark(b *testing.B, system sim.System, path string) {
	b.Helper()
	scenarios, err := suite.Read(system, path)
	if err != nil {
		b.Fatal(err)
	}
	suite.Benchmark(b, system, scenarios...)
}
