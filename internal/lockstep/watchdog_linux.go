package lockstep

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// limits bound a program. None counts the time for which it waits for a processor, so load does not matter.
var limits = struct {
	// computing and blocked bound one turn.
	computing, blocked time.Duration
	// memory bounds what is resident, and output what one turn writes.
	memory, output int64
}{computing: 10 * time.Second, blocked: 5 * time.Second, memory: 4 << 30, output: 256 << 20}

const (
	checkEvery    = 50 * time.Millisecond
	stackPatience = 3 * time.Second
	clockTick     = 10 * time.Millisecond // the unit of /proc's times
)

// stuckError says why a turn was given up.
type stuckError string

func (e stuckError) Error() string { return string(e) }

// watchdog is what a child remembers between checks.
type watchdog struct {
	progress  func()
	lastCheck time.Duration
	// computedBefore is the processor time at the turn's first check, or negative before that.
	computedBefore time.Duration
	// asleep counts the checks in a row at which no thread wanted a processor.
	asleep int
}

func realTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every kernel has this clock
	return time.Duration(now.Nano())
}

func (w *watchdog) beginTurn() { w.computedBefore, w.asleep = -1, 0 }

func (c *child) check(now time.Duration) error {
	if now-c.lastCheck < checkEvery {
		return nil
	}
	if c.lastCheck = now; c.progress != nil {
		c.progress()
	}
	dir := "/proc/" + strconv.Itoa(c.pid)
	stat := readStat(dir)
	if c.computedBefore < 0 {
		c.computedBefore = stat.computed
	} else if isAwake(dir) {
		// The runtime's own threads wake now and then, which must not start the count again.
		c.asleep = max(c.asleep-4, 0)
	} else {
		c.asleep++
	}
	switch {
	case stat.resident > limits.memory:
		return stuckError(fmt.Sprintf("the program uses more than %d MiB of memory, which is the limit", limits.memory>>20))
	case c.outputSize() > limits.output:
		return stuckError(fmt.Sprintf("the program has written more than %d MiB of output while no virtual time passed", limits.output>>20))
	case stat.computed-c.computedBefore > limits.computing:
		return stuckError(fmt.Sprintf("the program spins: it has computed for %s without waiting for anything, so virtual time cannot pass", limits.computing))
	case time.Duration(c.asleep)*checkEvery > limits.blocked:
		return stuckError(fmt.Sprintf("the program blocks for real: it has waited %s for something outside the simulation, so virtual time cannot pass", limits.blocked))
	}
	return nil
}

type processStat struct {
	state    byte
	computed time.Duration
	resident int64
}

// readStat reads the file stat of a process or thread, which proc_pid_stat(5) explains. It is zero for one that is gone.
func readStat(dir string) processStat {
	text, _ := os.ReadFile(dir + "/stat")
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	const state, userTime, systemTime, residentPages = 0, 11, 12, 21
	if len(fields) <= residentPages {
		return processStat{}
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(string(fields[i]), 10, 64)
		return n
	}
	return processStat{
		state:    fields[state][0],
		computed: time.Duration(number(userTime)+number(systemTime)) * clockTick,
		resident: number(residentPages) * int64(os.Getpagesize()),
	}
}

// isAwake reports whether a thread of the process runs, wants to, or waits for the disk.
func isAwake(dir string) bool {
	threads, _ := os.ReadDir(dir + "/task")
	for _, thread := range threads {
		if state := readStat(dir + "/task/" + thread.Name()).state; state == 'R' || state == 'D' {
			return true
		}
	}
	return false
}
