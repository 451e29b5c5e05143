package stack

import (
	"runtime"
	"sync/atomic"
)

var marks atomic.Int64

// NewMark returns a mark that no other goroutine of the process has.
func NewMark() int64 { return marks.Add(1) }

// Marked runs code so that All can tell its goroutine from the others. Unlike
// ID it costs nothing until then, because a stack shows its calls' arguments.
//
//go:noinline
func Marked(mark int64, code func()) int64 {
	code()
	return mark // an argument is shown only while it is still needed
}

// Outermost returns the name of the function that the calling goroutine began
// with, or nothing if that lies deep.
func Outermost() string {
	var callers [32]uintptr
	n := runtime.Callers(1, callers[:])
	if n == len(callers) {
		return ""
	}
	return runtime.FuncForPC(callers[n-2] - 1).Name() // the last is runtime.goexit
}
