package detect

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	// fightRounds is how often one writer must put its value back. Repairing
	// drift a few times is a controller's job.
	fightRounds = 5
	// prompt bounds the time between the moves of a fight in which one side
	// removes the field. Slower than that, it is a request and its acknowledgement.
	prompt = 30 * time.Second
	// turnsBeforeLooking spares the cost of comparing fields for the many
	// objects whose writers take only a few turns.
	turnsBeforeLooking = 2
	maxContested       = 64
)

// fight finds two writers, one of them a controller, that keep undoing each
// other's change of one field.
type fight struct {
	findings *findings
	tracker  *tracker
	writers  copies[writer]
}

type writer struct {
	actor, controller string
	// scripted marks a step of the timeline, which answers nobody: it is drift
	// that the scenario asked for. A reaction plays a party that can fight.
	scripted bool
}

func (w writer) String() string { return cmp.Or(w.controller, w.actor) }

type contest struct {
	last   *writer
	turns  int
	fields map[string]*contested
}

// contested holds the last move of each of two writers, the later one last.
type contested struct {
	moves [2]move
	since time.Duration
}

type move struct {
	writer *writer
	value  any
	at     time.Duration
	// event holds two whole objects, so it is kept only when a fight is near.
	event *trace.Event
	// restored counts the times running that the writer put the same value back.
	restored int
}

func (f *fight) observe(e *trace.Event, r *request) {
	if e.Type != trace.TypeChange || e.Object.Bookkeeping() {
		return
	}
	c := &f.tracker.objects.get(e.Object).contest
	if e.Change.Op != "updated" {
		*c = contest{}
		return
	}
	who := writer{actor: e.Actor, scripted: e.Actor == trace.ScenarioActor && !f.tracker.inReaction}
	if r != nil {
		who.controller = r.controller
	}
	by := f.writers.of(who)
	if by != c.last {
		c.last = by
		c.turns++
	}
	if c.turns <= turnsBeforeLooking {
		return
	}
	for _, edit := range editsOf(e.Change) {
		field := c.fields[edit.Path]
		if field == nil {
			if c.fields == nil || len(c.fields) == maxContested {
				c.fields = map[string]*contested{}
			}
			field = &contested{}
			c.fields[edit.Path] = field
		}
		if field.play(move{writer: by, value: edit.To, at: e.At, event: e}) {
			f.report(edit.Path, field)
		}
	}
}

// play reports whether the move is the one that makes a fight.
func (c *contested) play(next move) bool {
	own, other := c.moves[0], c.moves[1]
	if next.writer == other.writer {
		if !reflect.DeepEqual(next.value, other.value) {
			c.record(own, next)
		}
		return false
	}
	if next.writer != own.writer {
		c.since, other.restored = next.at, 0
	} else if reflect.DeepEqual(next.value, own.value) && (next.value != nil && other.value != nil || next.at-own.at <= 2*prompt) {
		next.restored = own.restored + 1
	}
	c.record(other, next)
	return next.restored == fightRounds && (next.event.ByManager() || other.event.ByManager())
}

func (c *contested) record(earlier, next move) {
	if max(earlier.restored, next.restored) < fightRounds-1 {
		next.event = nil
	}
	c.moves = [2]move{earlier, next}
}

func (f *fight) report(path string, field *contested) {
	a, b := field.moves[0], field.moves[1]
	if b.writer.controller != "" && (a.writer.controller == "" || b.writer.controller < a.writer.controller) {
		a, b = b, a
	}
	nameA, nameB := a.writer.String(), b.writer.String()
	if nameA == nameB {
		nameA, nameB = nameA+" in "+a.writer.actor, nameB+" in "+b.writer.actor
	}
	ref := a.event.Object
	broken := !a.writer.scripted && !b.writer.scripted
	f.findings.add("fight", fmt.Sprint(ref.GroupKind(), min(nameA, nameB), max(nameA, nameB), broken), ref.String(), func() Finding {
		return Finding{
			Broken: broken, Controller: a.writer.controller, AtSeconds: field.since.Seconds(), Evidence: describe(a.event, b.event),
			Message: fmt.Sprintf("%s and %s keep undoing each other's change to %s of %s: %d rounds in %s",
				nameA, nameB, path, ref, fightRounds, trace.Clock(field.moves[1].at-field.since)),
		}
	})
}

func (*fight) finish(time.Duration) {}
