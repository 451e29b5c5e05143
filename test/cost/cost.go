// Package cost measures a command of ctrlsim for the benchmarks, and tells the
// processes of programs from the simulator's. It needs Linux's /proc.
package cost

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	look      = 50 * time.Millisecond
	clockTick = 10 * time.Millisecond // the unit of /proc's times
)

// Cost is what a command took.
type Cost struct {
	// CPU is the time of all its processes, and Programs the part of that which programs took.
	Wall, CPU, Programs time.Duration
	// Memory is the peak resident size of its largest process of the simulator, and
	// ProgramMemory that of its largest program, in bytes.
	Memory, ProgramMemory int64
	Output                string
}

// Of runs a command, which must succeed. Programs and the sizes are read while it
// runs, so they may leave out its last hundredth, or its last twentieth of a second.
func Of(tb testing.TB, cmd *exec.Cmd) (c Cost) {
	tb.Helper()
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(max(look, time.Since(began)/100)):
			c.sample(strconv.Itoa(cmd.Process.Pid))
		case err := <-ended:
			if err != nil {
				tb.Fatalf("%s: %v\n%s", cmd, err, &output)
			}
			c.Wall, c.CPU, c.Output = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), output.String()
			return c
		}
	}
}

// sample counts the programs that run, and those that a run's process has waited for.
func (c *Cost) sample(command string) {
	var programs time.Duration
	for _, pid := range Descendants(command) {
		own, children := times(pid)
		switch {
		case IsProgram(pid):
			programs, c.ProgramMemory = programs+own, max(c.ProgramMemory, peak(pid))
		case Executable(pid) == Executable(command):
			programs, c.Memory = programs+children, max(c.Memory, peak(pid))
		}
	}
	c.Programs = max(c.Programs, programs)
}

// Share is the percentage of the CPU time that programs took.
func (c Cost) Share() float64 { return 100 * c.Programs.Seconds() / c.CPU.Seconds() }

// Report gives a benchmark the figures of a run that lasted so long in virtual time.
func (c Cost) Report(b *testing.B, virtual time.Duration) {
	b.ReportMetric(c.CPU.Seconds(), "cpu-s")
	b.ReportMetric(virtual.Seconds()/c.CPU.Seconds(), "virtual/cpu")
	b.ReportMetric(c.Share(), "%program")
}

// times reads the file stat, which proc_pid_stat(5) explains. They are zero for a process that is gone.
func times(pid string) (own, children time.Duration) {
	text, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	const userTime = 11
	var user, system, childUser, childSystem time.Duration
	_, _ = fmt.Sscan(strings.Join(fields[min(userTime, len(fields)):], " "), &user, &system, &childUser, &childSystem)
	return (user + system) * clockTick, (childUser + childSystem) * clockTick
}

// peak is zero for a process that is gone.
func peak(pid string) (size int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &size)
	return size << 10
}

// Descendants lists the processes below one, each before its own children.
func Descendants(pid string) (found []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // it may have ended
		for child := range strings.FieldsSeq(string(children)) {
			found = append(append(found, child), Descendants(child)...)
		}
	}
	return found
}

// Executable is empty for a process that has ended.
func Executable(pid string) string {
	path, _ := os.Readlink("/proc/" + pid + "/exe")
	return path
}

// IsProgram reports whether a process runs a binary that ctrlsim has built.
func IsProgram(pid string) bool { return strings.Contains(Executable(pid), "/ctrlsim/programs/bin/") }
