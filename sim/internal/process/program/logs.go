package program

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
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
	last map[string][]logLine
}

type logLine struct {
	text string
	// starting is the process that printed it, if that was before its first reconcile.
	starting *Program
}

func texts(lines []logLine) (all []string) {
	for _, line := range lines {
		all = append(all, line.text)
	}
	return all
}

// stackLine is a line of a stack, as zap adds one to each error. It would crowd out
// the rest, and holds the paths of this machine.
var stackLine = regexp.MustCompile(`^(\t|goroutine \d+|created by |[\w./@-]+\.[\w.*()\[\]{}/-]+(\(.*\))?$)`)

// controllerStart is what controller-runtime logs just before a controller's first reconcile.
var controllerStart = regexp.MustCompile(`\bStarting (EventSource|Controller|workers)\b`)

func beginsReconcile(m lockstep.Message) bool {
	return m.Kind == lockstep.Observed && m.Event.Type == lockstep.EventReconcileStart
}

// printed takes a turn's output, before its messages are acted on.
func (p *Program) printed(turn lockstep.Turn) {
	output, starting := turn.Output, p
	if p.reconciles.any {
		starting = nil
	}
	// Output and messages have no order between them, so in the turn of the first reconcile a line may be that reconcile's.
	mixed := starting != nil && slices.ContainsFunc(turn.Messages, beginsReconcile)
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
			l.last = map[string][]logLine{}
		}
		if mixed && !controllerStart.MatchString(text) {
			starting = nil
		}
		kept := l.last[p.name]
		l.last[p.name] = append(kept[max(0, len(kept)+1-lastLines):], logLine{p.Actor + ": " + text, starting})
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

// LastLines returns the end of each program's log. startup has the indexes of the lines from a start that
// went well: their process went on to reconcile, and did not exit by itself.
func (h *Host) LastLines() (lines []string, startup []int) {
	for _, name := range slices.Sorted(maps.Keys(h.logs.last)) {
		for _, line := range h.logs.last[name] {
			if p := line.starting; p != nil && p.reconciles.any && !p.quit {
				startup = append(startup, len(lines))
			}
			lines = append(lines, line.text)
		}
	}
	return lines, startup
}
