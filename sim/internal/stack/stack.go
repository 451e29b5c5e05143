// Package stack owns goroutine stacks as people are shown them: with no
// address, goroutine number or folder, so that they are the same on every machine.
package stack

import (
	"bytes"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// Goroutine is one goroutine at one moment.
type Goroutine struct {
	ID int64
	// Bubble is the synctest bubble that it is in, or 0.
	Bubble int64
	// State is the runtime's word for it, such as "running" or "sync.Mutex.Lock".
	State string
	// Durable says that it waits for something inside its bubble.
	Durable bool
	// Mark is that of the Marked call that it is in, or 0.
	Mark int64
	// Frames are "function (file.go:12)", innermost first.
	Frames []string
}

var header = regexp.MustCompile(`^goroutine (\d+) .*?\[([^,\]]*)(?:[^\]]*synctest bubble (\d+))?`)

// Self returns the calling goroutine, without frames.
func Self() Goroutine {
	var buffer [160]byte
	return parseHeader(string(buffer[:runtime.Stack(buffer[:], false)]))
}

// ID returns the calling goroutine's number. It costs as much as printing the whole stack.
func ID() int64 {
	var buffer [32]byte
	digits := buffer[len("goroutine "):runtime.Stack(buffer[:], false)]
	digits, _, _ = bytes.Cut(digits, []byte(" "))
	id, _ := strconv.ParseInt(string(digits), 10, 64)
	return id
}

// Here returns the caller's frames. In a deferred function during a panic they
// begin where the panic did.
func Here() []string {
	g := parse(string(debug.Stack()))
	for i, frame := range slices.Backward(g.Frames) {
		if strings.HasPrefix(frame, "panic (") {
			g.Frames = g.Frames[i+1:]
			break
		}
	}
	return g.Shown()
}

// All returns every goroutine of the process.
func All() []Goroutine {
	buffer := make([]byte, 1<<20)
	size := runtime.Stack(buffer, true)
	for size == len(buffer) {
		buffer = make([]byte, 4*len(buffer))
		size = runtime.Stack(buffer, true)
	}
	var all []Goroutine
	for text := range strings.SplitSeq(string(buffer[:size]), "\n\n") {
		all = append(all, parse(text))
	}
	return all
}

// Indent sets frames out under a message.
func Indent(frames []string) string { return "\n    " + strings.Join(frames, "\n    ") }

func parseHeader(text string) Goroutine {
	match := header.FindStringSubmatch(text)
	if match == nil {
		return Goroutine{}
	}
	var g Goroutine
	g.ID, _ = strconv.ParseInt(match[1], 10, 64)
	g.Bubble, _ = strconv.ParseInt(match[3], 10, 64)
	g.State, g.Durable = strings.CutSuffix(match[2], " (durable)")
	return g
}

func parse(text string) Goroutine {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	g := parseHeader(lines[0])
	for i := 2; i < len(lines); i++ {
		place, isPlace := strings.CutPrefix(lines[i], "\t")
		function := lines[i-1]
		if !isPlace || strings.HasPrefix(function, "created by ") {
			continue
		}
		if arguments := strings.LastIndexByte(function, '('); arguments > 0 {
			if strings.HasSuffix(function[:arguments], markedFrame) {
				first, _, _ := strings.Cut(function[arguments+1:], ",")
				g.Mark, _ = strconv.ParseInt(first, 0, 64)
			}
			function = function[:arguments]
		}
		place, _, _ = strings.Cut(path.Base(place), " ")
		g.Frames = append(g.Frames, function+" ("+place+")")
	}
	return g
}
