//go:build patched

package programs_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/test/cost"
)

// These time the command line from its start to its exit, in all its processes.

// asPod has the operator installed from its manifests, with an election and two probes.
const asPod = "extends: TESTDATA/scenarios/pods.yaml\n"

// built saves a scenario, and builds its program.
func built(b *testing.B, body string) (file string) {
	file = write(b, body)
	cost.Of(b, command(b, nil, "validate", "--variant", "default", file))
	return file
}

func costOf(b *testing.B, line string) cost.Cost {
	return cost.Of(b, command(b, nil, strings.Fields(line+" --variant default --parallel 1")...))
}

func BenchmarkIdleDay(b *testing.B) {
	file := built(b, asPod+"duration: 24h")
	for b.Loop() {
		costOf(b, "run "+file).Report(b, 24*time.Hour)
	}
}

func BenchmarkCronJobDay(b *testing.B) {
	file := built(b, "extends: TESTDATA/scenarios/cronjob.yaml\nparams: {minutes: 1440}")
	for b.Loop() {
		costOf(b, "run "+file).Report(b, 24*time.Hour)
	}
}

// BenchmarkExplore counts the runs that a search reports, and not its controls. The
// peer is the same scenario with a process for each run, as --verify has it.
func BenchmarkExplore(b *testing.B) {
	const runs, verified = 50, 5
	for _, c := range [][2]string{{"outside", copying("none")}, {"pod", asPod + "duration: 3m"}} {
		b.Run(c[0], func(b *testing.B) {
			file := built(b, c[1])
			for b.Loop() {
				search := costOf(b, fmt.Sprint("explore --runs ", runs, " ", file))
				if !strings.Contains(search.Output, fmt.Sprint(": ", runs, " runs")) {
					b.Fatal(search.Output)
				}
				fresh := costOf(b, fmt.Sprint("run --verify --seeds ", verified, " ", file))
				each := search.CPU.Seconds() / runs
				b.ReportMetric(1/each, "runs/cpu-s")
				b.ReportMetric(fresh.CPU.Seconds()/(2*verified)/each, "fresh/explored")
				b.ReportMetric(search.Share(), "%program")
			}
		})
	}
}

// BenchmarkRunAfterAnEdit gives wall times, since a build uses every core.
func BenchmarkRunAfterAnEdit(b *testing.B) {
	const rounds, folder = 3, "test/programs/testdata/operator"
	module := b.TempDir()
	err := errors.Join(
		os.CopyFS(filepath.Join(module, folder), os.DirFS("testdata/operator")),
		os.CopyFS(filepath.Join(module, "test/programs/copier"), os.DirFS("copier")),
		edited("../../go.mod", filepath.Join(module, "go.mod"), "", ""),
		edited("../../go.sum", filepath.Join(module, "go.sum"), "", ""),
		edited(write(b, strings.Replace(copying("none"), "TESTDATA/operator", folder, 1)), filepath.Join(module, "test.yaml"), "", ""),
	)
	if err != nil {
		b.Fatal(err)
	}
	round := func() (run, build cost.Cost) {
		// No earlier benchmark may have left this version in Go's cache.
		version := fmt.Sprintf(`version = "v%d"`, time.Now().UnixNano())
		if err := edited("testdata/operator/main.go", filepath.Join(module, folder, "main.go"), `version = "v1"`, version); err != nil {
			b.Fatal(err)
		}
		peer := exec.CommandContext(b.Context(), "go", "build", "-o", filepath.Join(module, "bin", "operator"), "./"+folder)
		peer.Dir = module
		return costOf(b, "run "+filepath.Join(module, "test.yaml")), cost.Of(b, peer)
	}
	round()
	for b.Loop() {
		var runs, builds float64
		for range rounds {
			run, build := round()
			runs, builds = runs+run.Wall.Seconds()/rounds, builds+build.Wall.Seconds()/rounds
		}
		b.ReportMetric(runs, "run-s")
		b.ReportMetric(builds, "go-build-s")
		b.ReportMetric(runs/builds, "run/go-build")
	}
}

// edited copies a file, in which it replaces a text.
func edited(from, to, old, replacement string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte(old)) {
		return fmt.Errorf("%s does not say %s", from, old)
	}
	return os.WriteFile(to, bytes.Replace(text, []byte(old), []byte(replacement), 1), 0o644)
}

// BenchmarkGrowth compares a size with a tenth of it. From both times it takes that of the size 1.
func BenchmarkGrowth(b *testing.B) {
	const outside = `duration: 10m
programs: {operator: {dir: TESTDATA/operator}}
measures: {secrets: {count: {kind: Secret}}}
`
	for _, c := range []struct {
		name, scenario string
		size           int
	}{
		{"objects", outside + `converged: secrets == size
timeline: [{at: 1s, repeat: {count: "${size}", every: 10ms}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "m-${i}"}}}]`, 10_000},
		{"events", outside + `expect: {each: secrets == 1 && reconciles >= size / 2}
timeline: [{at: 1s, repeat: {count: "${size}", every: 50ms}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {count: "is ${i}"}}}]`, 10_000},
		{"minutes", asPod + "duration: ${(size + 2) * duration('1m')}", 600},
	} {
		b.Run(c.name, func(b *testing.B) {
			file := built(b, c.scenario+"\nparams: {size: 1}")
			at := func(size int) cost.Cost { return costOf(b, fmt.Sprint("run --set size=", size, " ", file)) }
			for b.Loop() {
				least, tenth, whole := at(1), at(c.size/10), at(c.size)
				b.ReportMetric(whole.CPU.Seconds(), "cpu-s")
				b.ReportMetric(float64(whole.CPU-least.CPU)/float64(tenth.CPU-least.CPU), "cpu/tenth")
				b.ReportMetric(float64(whole.Memory)/float64(tenth.Memory), "simulator-memory/tenth")
				b.ReportMetric(float64(whole.ProgramMemory)/float64(tenth.ProgramMemory), "program-memory/tenth")
				b.ReportMetric(whole.Share(), "%program")
			}
		})
	}
}
