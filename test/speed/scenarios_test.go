package speed

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/ctrlsim/ctrlsim/bench"
	"github.com/ctrlsim/ctrlsim/scenarios"
)

func BenchmarkScenarios(b *testing.B) {
	for _, system := range scenarios.All() {
		bench.Run(b, system)
	}
}

// The benchmark runs small here, so that it cannot rot.
func TestBenchmarkOutputIsWhatBenchstatReads(t *testing.T) {
	out, err := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=Scenarios/^host-overload$/smallest-first", "-test.benchtime=2x").CombinedOutput()
	want := regexp.MustCompile(`(?m)^BenchmarkScenarios/host-overload/variant=smallest-first\S*\s+2\s+\d+ ns/op\s+[\d.]+ converge-s/op\s+13\.00 evictions/op` +
		`\s+[\d.]+ reconciles/op\s+[\d.]+ recover-s/op\s+[\d.]+ writes/op\s+\d+ B/op\s+\d+ allocs/op$`)
	if err != nil || !want.Match(out) {
		t.Errorf("%v\n%s", err, out)
	}
}
