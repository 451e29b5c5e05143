package program

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	// lastLines is how much of each program's log a failure shows.
	lastLines = 15
	// longestLine bounds one, in the trace and in a failure.
	longestLine = 4096
)

// logs has what the programs have printed.
type logs struct {
	// pending has the lines that the trace has yet to take.
	pending []*trace.Event
	// last has each program's latest lines.
	last map[string][]string
}

// stackLine is a line of a stack, as zap adds one to each error. It would crowd out
// the rest, and holds the paths of this machine.
var stackLine = regexp.MustCompile(`^(\t|goroutine \d+|created by |[\w./@-]+\.[\w.*()\[\]{}/-]+(\(.*\))?$)`)

func (p *Program) printed(output []byte) {
	if c := p.launch.Container; c != nil {
		c.Log.Print(time.Now(), output)
	}
	l := &p.host.logs
	for p.partial = append(p.partial, output...); ; {
		line, rest, whole := bytes.Cut(p.partial, []byte("\n"))
		if !whole {
			p.partial = p.partial[:min(len(p.partial), longestLine)]
			return
		}
		text := string(line[:min(len(line), longestLine)])
		if p.partial = rest; strings.TrimSpace(text) == "" || stackLine.MatchString(text) {
			continue
		}
		if p.lastLine = text; l.last == nil {
			l.last = map[string][]string{}
		}
		kept := l.last[p.name]
		l.last[p.name] = append(kept[max(0, len(kept)+1-lastLines):], p.Actor+": "+text)
		if p.host.KeepLogs {
			l.pending = append(l.pending, &trace.Event{Type: trace.TypeLog, At: p.host.Kernel.Now(), Actor: p.Actor, Level: "info", Message: text})
		}
	}
}

// TakeLogs returns the lines since the last call.
func (h *Host) TakeLogs() []*trace.Event {
	lines := h.logs.pending
	h.logs.pending = nil
	return lines
}

// LastLines returns the end of each program's log.
func (h *Host) LastLines() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(h.logs.last)) {
		lines = append(lines, h.logs.last[name]...)
	}
	return lines
}
