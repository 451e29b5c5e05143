package lockstep

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// child is the operating system's side of a Process. It uses raw descriptors,
// because a goroutine that waits in the runtime's poller cannot watch real time
// from inside a bubble.
type child struct {
	pid    int
	reaped bool
	// to, from and alarm are our ends of its pipes. Its output goes to log, a
	// file in memory, so that it need not wake us for each line.
	to, from, alarm, log int
	buffer               []byte
	// core is the processor that its threads were last tied to, or negative.
	core int
	watchdog
}

// runtimeSettings are for the Go runtime alone, as the bridge replaces the environment. A program
// collects its garbage seldom, but in time to stay below the limit on its memory.
var runtimeSettings = []string{"GOMAXPROCS=1", fmt.Sprint("GOGC=", wire.Pace), "GOMEMLIMIT=3GiB"}

func spawn(spec Spec) (_ *child, err error) {
	var ours, theirs []int
	defer func() {
		closeAll(theirs...)
		if err != nil {
			closeAll(ours...)
			err = fmt.Errorf("cannot start %s: %w", spec.Binary, err)
		}
	}()
	null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs = append(theirs, null)
	log, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	ours = append(ours, log)
	if _, err := unix.FcntlInt(uintptr(log), unix.F_SETFL, unix.O_APPEND); err != nil {
		return nil, err
	}
	files := []uintptr{uintptr(null), uintptr(log), uintptr(log)}
	for _, ourEnd := range []int{1, 0, 1} { // of wire.InFD, OutFD and AlarmFD
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			return nil, err
		}
		ours, theirs, files = append(ours, ends[ourEnd]), append(theirs, ends[1-ourEnd]), append(files, uintptr(ends[1-ourEnd]))
	}
	args := spec.Args
	if len(args) == 0 {
		args = []string{"program"}
	}
	// In a group of its own it gets no signal from the terminal.
	pid, err := syscall.ForkExec(spec.Binary, args, &syscall.ProcAttr{Env: runtimeSettings, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}})
	if err != nil {
		return nil, err
	}
	return &child{pid: pid, log: log, to: ours[1], from: ours[2], alarm: ours[3], core: -1, watchdog: watchdog{progress: spec.Progress}}, nil
}

// exchange sends a frame and returns the answer, or errEnded.
func (c *child) exchange(frame wire.Frame) (wire.Frame, error) {
	began := realTime()
	defer c.shareCore(began)()
	c.buffer = frame.Append(c.buffer[:0])
	for rest := c.buffer; len(rest) > 0; {
		n, err := wire.Write(c.to, rest)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return wire.Frame{}, errEnded
		}
		rest = rest[max(n, 0):]
	}
	c.beginTurn()
	answer, err := c.receive(began, c.check)
	if stuck := new(stuckError); errors.As(err, stuck) {
		err = withFrames(string(*stuck), c.whereStuck())
	}
	return answer, err
}

// receive reads a frame. It gives check the real time now and then, and gives up on its error.
func (c *child) receive(now time.Duration, check func(now time.Duration) error) (wire.Frame, error) {
	for c.buffer = c.buffer[:0]; !wire.Whole(c.buffer); {
		if err := check(now); err != nil {
			return wire.Frame{}, err
		}
		if !wire.Await(c.from, checkEvery) {
			now = realTime()
			continue
		}
		c.buffer = wire.Grow(c.buffer)
		n, err := wire.Read(c.from, c.buffer[len(c.buffer):cap(c.buffer)])
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			return wire.Frame{}, errEnded
		}
		c.buffer = c.buffer[:len(c.buffer)+max(n, 0)]
	}
	frame, err := wire.Decode(c.buffer)
	c.buffer = wire.Reuse(c.buffer)
	return frame, err
}

// whereStuck asks for the frames of the goroutine that keeps the turn from ending.
func (c *child) whereStuck() []string {
	if _, err := unix.Write(c.alarm, []byte{1}); err != nil {
		return nil
	}
	deadline := realTime() + stackPatience
	for {
		frame, err := c.receive(realTime(), func(now time.Duration) error {
			if now > deadline {
				return os.ErrDeadlineExceeded
			}
			return nil
		})
		if err != nil {
			return nil
		}
		if len(frame.Messages) == 1 && frame.Messages[0].Kind == wire.Refused {
			return frame.Messages[0].Addresses
		}
	}
}

func (c *child) outputSize() int64 {
	size, _ := unix.Seek(c.log, 0, unix.SEEK_END)
	return size
}

// output takes what the process has written, or the end of it if that is past the limit.
func (c *child) output() []byte {
	size := c.outputSize()
	if size <= 0 {
		return nil
	}
	kept := size
	if size > limits.output {
		kept = min(size, 64<<10)
	}
	text := make([]byte, kept)
	n, _ := unix.Pread(c.log, text, size-kept)
	_ = unix.Ftruncate(c.log, 0) // a file in memory can always shrink
	return text[:max(n, 0)]
}

// wait returns the exit code of a process that is ending.
func (c *child) wait() (int, error) {
	var status unix.WaitStatus
	_, err := unix.Wait4(c.pid, &status, 0, nil)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(c.pid, &status, 0, nil)
	}
	if c.reaped = true; err == nil && status.Signaled() {
		err = fmt.Errorf("the program's process was ended from outside the simulation (%s), as when the machine runs out of memory", status.Signal())
	}
	return status.ExitStatus(), err
}

func (c *child) close() {
	if !c.reaped {
		_ = unix.Kill(c.pid, unix.SIGKILL) // it may have ended already
		_, _ = c.wait()
	}
	closeAll(c.to, c.from, c.alarm, c.log)
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
