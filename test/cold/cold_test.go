//go:build unix

// Package cold measures the way from an empty build cache to a first result.
package cold

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const scenario = "host-overload"

// BenchmarkFirstResult times the README's first command, and a plain `go run`
// beside it, each with an empty build cache. The modules are already downloaded.
func BenchmarkFirstResult(b *testing.B) {
	for b.Loop() {
		graph := filepath.Join(b.TempDir(), "actions.json")
		quick, quickCPU := fromCold(b, "-debug-actiongraph="+graph, "make", "run", "ARGS="+scenario)
		plain, plainCPU := fromCold(b, "-v=false", "go", "run", "./cmd/ctrlsim", "run", scenario)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(quick.Seconds(), "s")
		b.ReportMetric(quickCPU.Seconds(), "cpu-s")
		b.ReportMetric(plain.Seconds(), "go-run-s")
		b.ReportMetric(plainCPU.Seconds(), "go-run-cpu-s")
		b.ReportMetric(quickCPU.Seconds()/plainCPU.Seconds(), "x-cpu-of-go-run")
		b.ReportMetric(100*shareOf(b, graph, "sigs.k8s.io/controller-runtime"), "%-any-controller")
	}
}

// fromCold runs a command in the repository's root, and returns its time and the CPU time of all its processes.
func fromCold(b *testing.B, goFlags, name string, args ...string) (wall, cpu time.Duration) {
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "GOCACHE="+b.TempDir(), "GOFLAGS="+goFlags, "MAKEFLAGS=")
	began := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "passed") {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// action is a step of a build, as the go command records it.
type action struct {
	Package         string
	Deps            []int
	CmdUser, CmdSys time.Duration
}

// shareOf returns the share of a build's CPU time that went to one package and to all that it imports.
func shareOf(b *testing.B, graph, pkg string) float64 {
	data, err := os.ReadFile(graph)
	if err != nil {
		b.Fatal(err)
	}
	var actions []action
	if err := json.Unmarshal(data, &actions); err != nil {
		b.Fatal(err)
	}
	var all, part time.Duration
	counted := map[int]bool{}
	var count func(int)
	count = func(id int) {
		if !counted[id] {
			counted[id] = true
			part += actions[id].CmdUser + actions[id].CmdSys
			for _, dep := range actions[id].Deps {
				count(dep)
			}
		}
	}
	for id, a := range actions {
		all += a.CmdUser + a.CmdSys
		if a.Package == pkg {
			count(id)
		}
	}
	if part == 0 {
		b.Fatalf("the build did not compile %s", pkg)
	}
	return part.Seconds() / all.Seconds()
}
