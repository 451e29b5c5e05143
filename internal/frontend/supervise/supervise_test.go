package supervise

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// TestMain lets a test have its child go wrong before any run begins.
func TestMain(m *testing.M) {
	if records := os.Getenv(recordVariable); records != "" {
		switch os.Getenv("CHILD") {
		case "hang":
			time.Sleep(time.Hour)
		case "half":
			_ = os.WriteFile(records, []byte(`{"Done":true,"Result":{"passed":true`), 0o600)
			os.Exit(0)
		case "killed":
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			time.Sleep(time.Hour)
		case "settings":
			fmt.Print(runtime.GOMAXPROCS(0), " ", os.Getenv("GOGC"), " ", os.Getenv("GODEBUG"))
		}
	}
	Serve(dialer)
	os.Exit(m.Run())
}

func TestAChildWithoutACompletionRecordGivesNoResult(t *testing.T) {
	for child, want := range map[string]string{"hang": "no progress for 1 s", "half": "exited the process with code 0", "killed": "ended from outside (signal: killed)"} {
		t.Setenv("CHILD", child)
		beats := patience
		if child == "hang" {
			beats = 1
		}
		if got := run(t.Context(), Job{}, beats); got.Result != nil || got.Err == nil || !strings.Contains(got.Err.Error(), want) {
			t.Errorf("%s: got %+v, want %s", child, got, want)
		}
	}
}

func TestTheUsersRuntimeSettingsWin(t *testing.T) {
	t.Setenv("CHILD", "settings")
	t.Setenv("GODEBUG", "madvdontneed=1")
	for _, c := range [][3]string{{"", "", "1 400 gcstoptheworld=1,madvdontneed=1"}, {"3", "50", "3 50 madvdontneed=1"}} {
		t.Setenv("GOMAXPROCS", c[0])
		t.Setenv("GOGC", c[1])
		if got := Run(t.Context(), Job{}); got.Output != c[2] {
			t.Errorf("got %+v, want the output %q", got, c[2])
		}
	}
}

func TestACrashIsToldFromWhatWasPrinted(t *testing.T) {
	const printed = "panic: only a log line\n"
	before, report := splitCrash(printed + `fatal error: concurrent map writes

goroutine 7 gp=0xc0001 m=0 mp=0x5 [running, synctest bubble 1]:
main.f(...)
	/src/f.go:3 +0x1d fp=0xc00 sp=0xc01 pc=0x47

goroutine 1 [select]:
main.main()
`)
	want := "fatal error: concurrent map writes\ngoroutine 7 [running, synctest bubble 1]:\nmain.f(...)\n\t/src/f.go:3"
	if got := firstStack(report); before != printed || got != want {
		t.Errorf("got %q and %q", before, got)
	}
	if _, report := splitCrash(printed); report != "" {
		t.Errorf("a log line was taken for a crash: %q", report)
	}
}

func TestOutputIsBounded(t *testing.T) {
	var output tail
	for range 40 {
		_, _ = output.Write(make([]byte, maxOutput/8))
	}
	_, _ = output.Write([]byte("end"))
	if got := output.String(); len(got) != maxOutput || !strings.HasSuffix(got, "end") || len(output.data) > 2*maxOutput {
		t.Errorf("kept %d bytes of %d held", len(got), len(output.data))
	}
}

func TestInOrderYieldsInOrderThoughLaterItemsFinishFirst(t *testing.T) {
	lastDone := make(chan struct{})
	got := slices.Collect(InOrder(t.Context(), 2, slices.Values([]int{0, 1, 2, 3}), func(_ context.Context, i int) int {
		switch i {
		case 0:
			<-lastDone
		case 3:
			close(lastDone)
		}
		return i
	}))
	if !slices.Equal(got, []int{0, 1, 2, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestLeavingInOrderStopsEveryCall(t *testing.T) {
	endless := func(yield func(int) bool) {
		for i := 0; yield(i); i++ {
		}
	}
	var running atomic.Int32
	full := make(chan struct{})
	for range InOrder(t.Context(), 3, endless, func(ctx context.Context, i int) int {
		defer running.Add(-1)
		switch now := running.Add(1); {
		case now > 3:
			t.Errorf("%d calls at a time", now)
		case now == 3 && i < 3:
			close(full)
		}
		if <-full; i > 0 {
			<-ctx.Done()
		}
		return i
	}) {
		break
	}
	if left := running.Load(); left != 0 {
		t.Errorf("%d calls are still running", left)
	}
}
