//go:build ctrlsim_bridge

package bridge

import (
	"os/signal"
	"runtime"
	"runtime/coverage"
	"runtime/debug"
	"syscall"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// ending sends what the program said in its last turn.
func ending(panicking bool) {
	way := wire.EndingExit
	if panicking {
		way = wire.EndingPanic
	}
	saveCoverage()
	send(wire.Message{Kind: wire.Ending, Method: way})
	flush(0)
}

// raise does what a signal does to a Go program.
func raise(sig syscall.Signal) {
	if sig != syscall.SIGKILL && signal.CtrlsimSend(sig) {
		return
	}
	switch sig {
	case syscall.SIGKILL, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM:
		ending(false)
		syscall.Exit(128 + int(sig))
	case syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGSYS, syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE:
		ending(false)
		syscall.Exit(2)
	case syscall.SIGSTOP:
		refuse("is stopped by SIGSTOP")
	}
}

// refuse ends the run, because the program does something that is not modelled.
func refuse(does string) { fail("not modelled: the program "+does, framesHere()) }

func check(err error) {
	if err != nil {
		fail("the program cannot be set up: "+err.Error(), nil)
	}
}

func fail(cause string, frames []string) {
	write(wire.Frame{Messages: []wire.Message{{Kind: wire.Refused, Error: cause, Addresses: frames}}})
	syscall.Exit(3)
}

func saveCoverage() {
	defer unhook()()
	if settings.CoverDir != "" {
		// These fail in a binary without counters, and before main's package is initialized.
		_ = coverage.WriteMetaDir(settings.CoverDir)
		_ = coverage.WriteCountersDir(settings.CoverDir)
	}
}

// watchAlarm runs outside the bubble, so it works while the program is stuck.
func watchAlarm() {
	var signal [1]byte
	n, err := syscall.Read(wire.AlarmFD, signal[:])
	for err == syscall.EINTR {
		n, err = syscall.Read(wire.AlarmFD, signal[:])
	}
	if n <= 0 {
		syscall.Exit(1)
	}
	holder := runtime.CtrlsimHolder()
	var frames []string
	for _, g := range goroutines() {
		// Between two turns nobody holds one, and any that can run is as good as another.
		if g.ID == holder && len(g.Frames) > 0 {
			fail("", g.Frames)
		} else if g.InBubble && g.State == "runnable" && len(frames) == 0 {
			frames = g.Frames
		}
	}
	fail("", frames)
}

func framesHere() []string { return wire.Goroutines(string(debug.Stack()))[0].Frames }

func goroutines() []wire.Goroutine {
	for size := 1 << 20; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, true); n < size {
			return wire.Goroutines(string(buffer[:n]))
		}
	}
}
