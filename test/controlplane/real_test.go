//go:build patched

package controlplane

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestScenarios(t *testing.T) { simtest.Run(t, maintenance, "testdata") }

func parse(t testing.TB, body string) *sim.Scenario {
	t.Helper()
	scenarios, err := sim.Parse("test.yaml", []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: test\n"+body), nil)
	if err != nil {
		t.Fatal(err)
	}
	return scenarios[0]
}

func TestAnOperatorIsInstalledByTheRealControlPlane(t *testing.T) {
	dir := t.TempDir()
	base, err := filepath.Abs("../programs/testdata/scenarios/webhook.yaml")
	if err == nil {
		base, err = filepath.Rel(dir, base)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "real.yaml"), []byte("apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: real\nextends: "+base+"\ncluster: {controlPlane: real}\n"), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	simtest.Run(t, sim.System{}, dir)
}

func TestARunRepeats(t *testing.T) {
	for seed := range uint64(3) {
		timeline, _ := generate(seed + 11)
		scenario := parse(t, header("real")+timeline)
		hashes := map[string]bool{}
		for range 3 {
			result, err := sim.Run(t.Context(), maintenance, scenario)
			if err != nil {
				t.Fatal(err)
			}
			hashes[result.TraceHash] = true
		}
		if len(hashes) != 1 {
			t.Errorf("scenario %d has the traces %v", seed+11, hashes)
		}
	}
}

func TestAReplacedActorTakesNoDelays(t *testing.T) {
	err := sim.Validate(maintenance, parse(t, "duration: 1m\ncluster:\n  controlPlane: real\n  actors:\n    kubelet: {start: 1s}\n    jobs: {delay: 1s}\n"))
	if err == nil || !strings.Contains(err.Error(), "test.yaml:9") || !strings.Contains(err.Error(), "takes the place of jobs") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkTenQuietMinutes gives the CPU time of the simulator and the control plane together.
func BenchmarkTenQuietMinutes(b *testing.B) {
	scenario := parse(b, "duration: 10m\ncluster: {controlPlane: real}\ntimeline: [{at: 0s, apply: "+node("a", "a", "a")+"}]\nexpect: {quiet: writes == 0}\n")
	if err := sim.Validate(maintenance, scenario); err != nil { // which builds
		b.Fatal(err)
	}
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage) // it fails only for another who
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	before := used()
	for b.Loop() {
		if _, err := sim.Run(b.Context(), maintenance, scenario); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((used()-before).Seconds()/float64(b.N), "cpu-s/op")
}
