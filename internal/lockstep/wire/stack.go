package wire

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// Goroutine is one goroutine of a traceback.
type Goroutine struct {
	ID uint64
	// State is the runtime's word for it, such as "sleep" or "syscall".
	State    string
	InBubble bool
	// Frames have no address or folder, and leave out the bridge, its hooks
	// and whatever called a reconciler. After a panic they begin where it did.
	Frames []string
}

// Goroutines reads a traceback, as the runtime prints it.
func Goroutines(traceback string) []Goroutine {
	var all []Goroutine
	for block := range strings.SplitSeq(traceback, "\n\n") {
		lines := strings.Split(strings.TrimSpace(block), "\n")
		header, ok := strings.CutPrefix(lines[0], "goroutine ")
		if !ok {
			continue
		}
		g := Goroutine{InBubble: strings.Contains(header, "synctest bubble"), Frames: frames(lines[1:])}
		id, _, _ := strings.Cut(header, " ")
		g.ID, _ = strconv.ParseUint(id, 10, 64)
		_, state, _ := strings.Cut(header, "[")
		if end := strings.IndexAny(state, ",]"); end >= 0 {
			g.State = strings.TrimSuffix(state[:end], " (durable)")
		}
		all = append(all, g)
	}
	return all
}

func frames(lines []string) []string {
	var shown []string
	for i := 1; i < len(lines); i++ {
		place, isPlace := strings.CutPrefix(lines[i], "\t")
		function := lines[i-1]
		if !isPlace || strings.HasPrefix(function, "created by ") {
			continue
		}
		if arguments := strings.LastIndexByte(function, '('); arguments > 0 {
			function = function[:arguments]
		}
		switch {
		case function == "panic":
			shown = nil
		case strings.Contains(function, ".ctrlsimReconcile[") && len(shown) > 0:
			return shown
		case !hidden(function):
			place, _, _ = strings.Cut(path.Base(place), " ")
			shown = append(shown, function+" ("+place+")")
		}
	}
	return shown
}

func hidden(function string) bool {
	return strings.Contains(function, ".ctrlsim") || strings.Contains(function, ".Ctrlsim") ||
		slices.ContainsFunc([]string{"ctrlsim/bridge.", "runtime.", "runtime/debug.", "internal/"},
			func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}
