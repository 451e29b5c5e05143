//go:build ctrlsim_bridge

package bridge

import (
	"bytes"
	"encoding/gob"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"syscall"
	_ "time/tzdata" // what an image has, and the same on every machine

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

var (
	settings wire.Settings
	// outbox has what the program has said in this turn.
	outbox []wire.Message
	lastID int64
	// receivers has, by ID, whatever awaits the simulator's messages.
	receivers = map[int64]func(*wire.Message){}

	readBuffer, writeBuffer []byte
)

func init() {
	hooks := &runtime.CtrlsimBridge
	hooks.Main, hooks.Ending, hooks.Served, hooks.Syscall, hooks.Poller = run, ending, served, systemCall, poller{}
	hooks.Child = func(path string) { refuse("starts a child process, " + path) }
	net.CtrlsimNetwork, http.CtrlsimDirect = network{}, direct{}
}

func run(program func()) {
	first := read()
	check(gob.NewDecoder(bytes.NewReader(first.Messages[0].Body)).Decode(&settings))
	runtime.GOMAXPROCS(1)
	os.Clearenv()
	for _, entry := range settings.Env {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // a name that no process can have is left out
	}
	check(setUpFiles())
	go watchAlarm()
	runtime.CtrlsimRun(settings.Seed, func() {
		runtime.CtrlsimSetNow(first.Time)
		filesChanged()
		go func() { program() }() // a goroutine that begins in package runtime would leave the bubble
		for {
			settle()
			paceCollector()
			flush(runtime.CtrlsimNextTimer())
			step(nextStep())
		}
	})
}

// nextStep answers questions until a step comes.
func nextStep() wire.Frame {
	for {
		frame := read()
		if len(frame.Messages) != 1 || frame.Messages[0].Kind != wire.Ask {
			return frame
		}
		write(wire.Frame{Messages: []wire.Message{answer(&frame.Messages[0])}})
	}
}

func step(frame wire.Frame) {
	if len(frame.Messages) == 1 && frame.Messages[0].Kind == wire.Quit {
		saveCoverage()
		syscall.Exit(0)
	}
	for next := runtime.CtrlsimNextTimer(); next != 0 && next <= frame.Time; next = runtime.CtrlsimNextTimer() {
		// A timer may fire a nanosecond late. The clock can pass it here, as settle then runs it
		// with this goroutine waiting, and the runtime checks the clock only when none does.
		runtime.CtrlsimSetNow(min(next+1, frame.Time))
		settle()
	}
	runtime.CtrlsimSetNow(frame.Time)
	for i := range frame.Messages {
		switch m := &frame.Messages[i]; m.Kind {
		case wire.Signal:
			raise(syscall.Signal(m.Signal))
		case wire.FilesChanged:
			filesChanged()
		case wire.Probe:
			probe()
		case wire.Accept:
			accepted(m)
		default:
			if receive := receivers[m.ID]; receive != nil {
				receive(m)
			}
		}
	}
	resetUnread()
}

// settle returns when nothing in the program can go on.
func settle() {
	for runtime.CtrlsimWait(); wakeReady(); {
		runtime.CtrlsimWait()
	}
}

func newID() int64 {
	lastID++
	return lastID
}

func send(m wire.Message) {
	if r := currentReconcile(); r != nil {
		m.Reconcile = r.id
	}
	outbox = append(outbox, m)
}

func flush(next int64) {
	write(wire.Frame{Time: next, Messages: outbox})
	clear(outbox)
	outbox = outbox[:0]
}

// unhook gives the caller the real machine, until it calls the result.
func unhook() (rehook func()) {
	here, _ := runtime.CtrlsimHere()
	was := here.Real
	here.Real = true
	return func() { here.Real = was }
}

func read() wire.Frame {
	defer unhook()()
	for readBuffer = readBuffer[:0]; !wire.Whole(readBuffer); {
		readBuffer = wire.Grow(readBuffer)
		// After a long wait the runtime is told of it, so that its threads come to rest.
		receive := syscall.Read
		if wire.Await(wire.InFD, 0) {
			receive = wire.Read
		}
		n, err := receive(wire.InFD, readBuffer[len(readBuffer):cap(readBuffer)])
		if err == syscall.EINTR {
			continue
		}
		if n <= 0 {
			println("this program was built to run under ctrlsim, which is not there")
			syscall.Exit(1)
		}
		readBuffer = readBuffer[:len(readBuffer)+n]
	}
	frame, err := wire.Decode(readBuffer)
	check(err)
	readBuffer = wire.Reuse(readBuffer)
	return frame
}

func write(frame wire.Frame) {
	defer unhook()()
	writeBuffer = frame.Append(writeBuffer[:0])
	for rest := writeBuffer; len(rest) > 0; {
		n, err := wire.Write(wire.OutFD, rest)
		if err != nil && err != syscall.EINTR {
			syscall.Exit(1)
		}
		rest = rest[max(n, 0):]
	}
	writeBuffer = wire.Reuse(writeBuffer)
}
