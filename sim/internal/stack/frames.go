package stack

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// The names of the functions by which a stack is read. Go offers no other way to
// learn what a goroutine is doing, and two of controller-runtime's functions and
// one of its types have no seam. TestFrameNames fails if one of them is renamed.
const (
	guardFrame  = "/stack.Guard"
	markedFrame = "/stack.Marked"
	sleepFrame  = "time.Sleep ("
	// These two wait for the end of their context, all the run long.
	managerFrame    = "manager.(*controllerManager).Start ("
	controllerFrame = "controller.(*Controller[...]).Start ("
	// ownerHandlerFrame ranges over a map of an object's owners.
	ownerHandlerFrame = "enqueueRequestForOwner"
	// informerFrame hands a list to a handler in the order of a map.
	informerFrame = "cache.(*processorListener).run"
)

// Panic is a panic of the controller's own code.
type Panic struct {
	Value  string
	Frames []string
}

func (p *Panic) Error() string { return "panic: " + p.Value }

// Guard runs the controller's own code, and returns its panic as a *Panic.
// Stacks are cut at this function.
//
//go:noinline
func Guard(code func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Value: fmt.Sprint(value), Frames: Here()}
		}
	}()
	return code()
}

// Shown returns the frames that tell a controller's author something: not the
// simulator's, and none below the reconciler, runnable or handler that it called.
func (g Goroutine) Shown() []string {
	var shown []string
	for _, frame := range g.Frames {
		switch {
		case strings.Contains(frame, guardFrame+" ("):
			return shown
		case strings.Contains(frame, "ctrlsim/sim/internal/"), strings.HasPrefix(frame, "runtime/debug."), strings.HasPrefix(frame, "internal/"):
		default:
			shown = append(shown, frame)
		}
	}
	return shown
}

// Asleep reports whether the goroutine is in time.Sleep.
func (g Goroutine) Asleep() bool { return g.has(sleepFrame) }

// InUserCode reports whether the goroutine is at work in the controller's own code.
func (g Goroutine) InUserCode() bool {
	return g.has(guardFrame) && !g.has(managerFrame) && !g.has(controllerFrame)
}

func (g Goroutine) has(part string) bool {
	return slices.ContainsFunc(g.Frames, func(frame string) bool { return strings.Contains(frame, part) })
}

// InOwnerHandler reports whether handler.EnqueueRequestForOwner is among the caller's nearest callers.
func InOwnerHandler() bool {
	var callers [9]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, ownerHandlerFrame) {
			return true
		}
	}
	return false
}

// InInformer reports whether the caller is the handler of one of client-go's informers.
func InInformer() bool { return Goroutine{Frames: Here()}.has(informerFrame) }
