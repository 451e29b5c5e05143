package speed

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// baseBinary names these tests as an earlier commit builds them.
const baseBinary = "CTRLSIM_SPEED_BASE"

// burstOf has a test binary time the burst, in a process of its own.
func burstOf(tb testing.TB, binary string, workers, objects int) (seconds, writes float64) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), binary)
	cmd.Env, cmd.Stderr = append(os.Environ(), fmt.Sprintf("%s=%d %d", asBurst, workers, objects)), os.Stderr
	out, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(out), &seconds, &writes)
	}
	if err != nil {
		tb.Fatalf("%s: %v", binary, err)
	}
	return seconds, writes
}

func thisBinary(tb testing.TB) string {
	tb.Helper()
	binary, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	return binary
}

// BenchmarkBase times the burst on this commit and on an earlier one, in turn.
func BenchmarkBase(b *testing.B) {
	const turns = 3 // the machine's speed drifts
	base := os.Getenv(baseBinary)
	if base == "" {
		b.Skip("it needs the build of an earlier commit: use make bench-systems")
	}
	for _, workers := range []int{1, workers} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			f := figures{}
			for b.Loop() {
				for range turns {
					then, _ := burstOf(b, base, workers, 2000)
					now, _ := burstOf(b, thisBinary(b), workers, 2000)
					f.add("base-s", then)
					f.add("ctrlsim-s", now)
					f.add("x-base", then/now)
				}
			}
			f.report(b)
		})
	}
}

func TestABinaryTimesItsBurst(t *testing.T) {
	const objects = 5
	if seconds, writes := burstOf(t, thisBinary(t), 1, objects); seconds <= 0 || writes < 2*objects {
		t.Errorf("%v writes in %v s, want a child and a status for each of %d", writes, seconds, objects)
	}
}
