//go:build unix

package speed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/scenarios"
)

// cost is what one use of the command line took, its child processes included.
type cost struct {
	seconds, cpuSeconds float64
	// mebibytes is the peak resident memory of the largest process.
	mebibytes float64
	output    string
}

// command requires the command line to exit 0, so every run in it went as its
// scenario expects. Any goroutine may call it.
func command(tb testing.TB, args ...string) cost {
	tb.Helper()
	binary, err := os.Executable()
	if err != nil {
		tb.Error(err)
		return cost{}
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), asCommand+"=1"), &stdout, &stderr
	seconds := timed(func() { err = cmd.Run() })
	if err != nil {
		tb.Errorf("%v: %v\n%s%s", args, err, &stdout, &stderr)
		return cost{}
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" {
		peak /= 1 << 10 // it counts bytes
	}
	return cost{seconds, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak, stdout.String()}
}

// growth is a scenario with a param that sets its size. The first size is next
// to nothing, and shows the fixed cost, which would flatter the ratios.
type growth struct {
	scenario, param string
	sizes           []int
}

var growths = []growth{
	{"busy", "objects", []int{1, 10_000, 100_000}},
	// A host has three reservations, so these are as many objects.
	{"fleet-overload", "hosts", []int{4, 250, 2_500, 25_000}},
	{"fleet-overload", "hosts", []int{4, 1_000, 10_000, 100_000}},
}

// tenfolds are modest loads, each of which grows in one way: in objects, in events, in
// virtual time, and in the work of the cluster's own actors.
var tenfolds = []growth{
	{"busy", "objects", []int{1, 1_000, 10_000}},
	{"churn", "changes", []int{1, 1_500, 15_000}},
	{"schedule", "minutes", []int{1, 144, 1_440}},
	{"pods", "pods", []int{1, 200, 2_000}},
	{"jobs", "jobs", []int{1, 150, 1_500}},
}

func (g growth) run(tb testing.TB, size int) cost {
	return command(tb, "run", g.scenario, "--variant", "default", "--set", fmt.Sprint(g.param, "=", size), "-o", "json")
}

// beside runs one size while another core runs a second at intervals, so that
// both meet the same machine, whose speed drifts. It returns the second's mean.
func (g growth) beside(tb testing.TB, size, other int) (large, small cost) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		large = g.run(tb, size)
	}()
	runs := 0.0
	for waiting := true; waiting; runs++ {
		c := g.run(tb, other)
		small.cpuSeconds, small.mebibytes = small.cpuSeconds+c.cpuSeconds, small.mebibytes+c.mebibytes
		select {
		case <-done:
			waiting = false
		case <-time.After(time.Duration(3 * c.seconds * float64(time.Second))):
		}
	}
	return large, cost{cpuSeconds: small.cpuSeconds / runs, mebibytes: small.mebibytes / runs}
}

func BenchmarkGrowth(b *testing.B)  { grow(b, growths) }
func BenchmarkTenfold(b *testing.B) { grow(b, tenfolds) }

func grow(b *testing.B, loads []growth) {
	for _, g := range loads {
		for i, size := range g.sizes[2:] {
			b.Run(fmt.Sprint(g.param, "=", size), func(b *testing.B) {
				f := figures{}
				for b.Loop() {
					fixed := g.run(b, g.sizes[0])
					large, small := g.beside(b, size, g.sizes[i+1])
					f.add("cpu-s", large.cpuSeconds)
					f.add("MiB", large.mebibytes)
					f.add("tenth-cpu-s", small.cpuSeconds)
					f.add("tenth-MiB", small.mebibytes)
					f.add("x-cpu", (large.cpuSeconds-fixed.cpuSeconds)/(small.cpuSeconds-fixed.cpuSeconds))
					f.add("x-memory", (large.mebibytes-fixed.mebibytes)/(small.mebibytes-fixed.mebibytes))
				}
				f.report(b)
			})
		}
	}
}

func TestGrowth(t *testing.T) {
	for _, g := range slices.Concat(growths[1:2], tenfolds) {
		if c := g.run(t, 8); !strings.Contains(c.output, fmt.Sprintf(`%q: "8"`, g.param)) || c.mebibytes < 1 {
			t.Errorf("%s ran in %v MiB, and gave:\n%s", g.scenario, c.mebibytes, c.output)
		}
	}
}

func seeds(tb testing.TB, count, cores int) cost {
	return command(tb, "run", "host-overload", "--variant", "default", "--seeds", strconv.Itoa(count), "--parallel", strconv.Itoa(cores), "-o", "json")
}

func BenchmarkSeeds(b *testing.B) {
	const count = 60
	f := figures{}
	for b.Loop() {
		one, two := seeds(b, count, 1), seeds(b, count, 2)
		f.add("seeds/s-on-1", count/one.seconds)
		f.add("seeds/s-on-2", count/two.seconds)
		f.add("x-on-2", one.seconds/two.seconds)
	}
	f.report(b)
}

func TestSeedsOnTwoCores(t *testing.T) {
	if one, two := seeds(t, 2, 1), seeds(t, 2, 2); one.output != two.output || strings.Count(one.output, `"traceHash"`) != 2 {
		t.Errorf("one core gave\n%s\nand two gave\n%s", one.output, two.output)
	}
}

// BenchmarkCommand has each variant of three scenarios, from the start of the process to its end.
func BenchmarkCommand(b *testing.B) {
	for _, name := range []string{"account-limit-stall", "burst-creation", "host-overload"} {
		for _, variant := range variantsOf(b, name) {
			b.Run(name+"/"+variant, func(b *testing.B) {
				for b.Loop() {
					command(b, "run", name, "--variant", variant)
				}
			})
		}
	}
}

func variantsOf(tb testing.TB, name string) []string {
	for _, system := range scenarios.All() {
		if scenario := embedded(tb, system, name); scenario != nil {
			return scenario.Variants()
		}
	}
	tb.Fatalf("no scenario is named %s", name)
	return nil
}
