//go:build patched && linux

package lockstep_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

func TestInitializersSeeThePod(t *testing.T) {
	spec := specFor(t, "plain", "world")
	spec.Dir = "/home/app"
	k := start(t, spec)
	k.wantOutput("2031-03-04T05:00:00Z hello pod-a [GREETING=hello] /manager /home/app", "1 65532 2 [127.0.0.1/8 10.1.2.3/24] Asia/Tokyo")
	same(t, k.turn.Exit.Code, 0)
}

func TestOnlyTheSimulatorMovesTime(t *testing.T) {
	spec := specFor(t, "plain", "sleep")
	synctest.Test(t, func(t *testing.T) {
		before := time.Now()
		k := start(t, spec)
		same(t, k.turn.Next, epoch.Add(time.Hour))
		k.take(k.process.Step(epoch.Add(time.Minute), nil))
		same(t, k.turn.Next, epoch.Add(time.Hour))
		k.run(time.Hour).wantOutput("1h0m0s")
		same(t, time.Since(before), 0)
	})
}

func TestTheSeedDecidesEverything(t *testing.T) {
	outputOf := func(seed uint64, procs int) string {
		spec := specFor(t, "plain", "chance")
		spec.Seed, spec.Env = seed, []string{"GOMAXPROCS=" + strconv.Itoa(procs)}
		k := start(t, spec).run(time.Hour)
		same(t, k.turn.Exit.Code, 0)
		return k.output.String()
	}
	first := outputOf(1, 1)
	for i := range *runs {
		same(t, outputOf(1, i+1), first)
	}
	if outputOf(2, 1) == first {
		t.Errorf("seeds 1 and 2 both give %s", first)
	}
}

func TestSignals(t *testing.T) {
	k := start(t, specFor(t, "plain", "signals"))
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGTERM} {
		k.send(lockstep.Message{Kind: lockstep.Signal, Signal: int(sig)}).run(0)
		same(t, k.turn.Exit, nil)
	}
	k.wantOutput("stopping")
	k.send(lockstep.Message{Kind: lockstep.Signal, Signal: int(syscall.SIGTERM)}).run(0)
	same(t, k.turn.Exit.Code, 143)

	start(t, specFor(t, "plain", "own signal")).wantOutput("interrupt")
}

func TestEndings(t *testing.T) {
	for act, want := range map[string]string{
		"exit":  "{2  []}",
		"panic": "{2 assignment to entry in nil map [main.explode (main.go:",
		"fatal": "{2 fatal error: sync: unlock of unlocked mutex [sync.(*Mutex).Unlock",
	} {
		k := start(t, specFor(t, "plain", act))
		if got := fmt.Sprint(*k.turn.Exit); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", act, got, want)
		}
		if _, err := k.process.Step(epoch, nil); err == nil {
			t.Errorf("%s: a step after the end succeeds", act)
		}
		if act == "exit" {
			same(t, k.lastSaid().Address, "last.example:1")
		}
	}
}

func TestWhatCannotGoOnIsNamed(t *testing.T) {
	lockstep.Tighten(t)
	for act, want := range map[string][2]string{
		"child":     {"not modelled: the program starts a child process, helm", "os/exec.(*Cmd).Run (exec.go:"},
		"udp":       {"not modelled: the program opens a UDP socket", "net.ListenPacket ("},
		"unix":      {"not modelled: the program dials /tmp/socket over unix", "net.Dial ("},
		"srv":       {"not modelled: the program asks DNS about db.example with LookupSRV", "net.LookupSRV ("},
		"nanosleep": {"not modelled: the program makes the raw system call nanosleep", "syscall.Nanosleep ("},
		"spin":      {"the program spins", "main.spin (main.go:"},
		"yield":     {"the program spins", "main.yield (main.go:"},
		"block":     {"the program blocks for real", "main.block (main.go:"},
		"hog":       {"the program uses more than 100 MiB", "main.hog (main.go:"},
		"flood":     {"the program has written more than 10 MiB", "main.flood (main.go:"},
	} {
		spec, calls := specFor(t, "plain", act), 0
		spec.Progress = func() { calls++ }
		_, _, err := lockstep.Start(spec)
		if err == nil || !strings.HasPrefix(err.Error(), want[0]) || !strings.Contains(err.Error(), "\n    "+want[1]) {
			t.Errorf("%s: got %v, want %q", act, err, want)
		}
		if act == "spin" && calls < 2 {
			t.Errorf("a second of computing made %d calls of Progress", calls)
		}
	}
}

func TestKillLeavesNothing(t *testing.T) {
	spec := specFor(t, "plain", "tick")
	before := len(must(os.ReadDir("/proc/self/fd")))
	process := start(t, spec).process
	pid := process.PID()
	process.Kill()
	process.Kill()
	same(t, syscall.Kill(pid, 0), error(syscall.ESRCH))
	same(t, len(must(os.ReadDir("/proc/self/fd"))), before)
}

func TestNoProcessOutlivesItsParent(t *testing.T) {
	const role = "LOCKSTEP_TEST_PARENT"
	if act := os.Getenv(role); act != "" {
		spec := lockstep.Spec{Binary: os.Getenv("BINARY"), Args: []string{"p", act}, Now: epoch, Root: os.Getenv("ROOT")}
		calls := 0
		spec.Progress = func() {
			if calls++; calls == 5 {
				os.Exit(0)
			}
		}
		_, _, err := lockstep.Start(spec)
		check(err)
		os.Exit(0)
	}
	for _, act := range []string{"tick", "spin", "block"} {
		spec := specFor(t, "plain")
		parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		parent.Env = []string{role + "=" + act, "BINARY=" + spec.Binary, "ROOT=" + spec.Root}
		// The program inherits this pipe, whose end therefore tells of its own.
		r, w, err := os.Pipe()
		check(err)
		parent.ExtraFiles = []*os.File{nil, nil, nil, nil, w}
		check(parent.Run())
		check(w.Close())
		check(r.SetDeadline(time.Now().Add(time.Minute)))
		if _, err := r.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Errorf("%s: the program lives on", act)
		}
		check(r.Close())
	}
}

func BenchmarkExchange(b *testing.B) {
	k := start(b, specFor(b, "plain", "tick"))
	for b.Loop() {
		k.take(k.process.Step(k.turn.Next, nil))
	}
	status := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", k.process.PID()))))
	_, peak, _ := strings.Cut(status, "VmHWM:")
	b.ReportMetric(must(strconv.ParseFloat(strings.Fields(peak)[0], 64))/1024, "MiB")
}
