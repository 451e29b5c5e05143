// Package bench measures controllers: it runs scenarios as Go benchmarks,
// compares two sets of results seed by seed, and gates results against a baseline.
package bench

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/frontend/suite"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Run makes a sub-benchmark of each variant of each scenario, or of the system's
// embedded ones if none is given. Beside wall time and allocations it reports
// converge-s/op, recover-s/op, evictions/op, reconciles/op and writes/op, which
// are virtual, and so the same in every iteration. A run that fails its checks
// fails the benchmark.
//
// The runs take place in this process, so that profiles see them.
func Run(b *testing.B, system sim.System, scenarios ...*sim.Scenario) {
	b.Helper()
	suite.Benchmark(b, system, scenarios...)
}
