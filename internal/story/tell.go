package story

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// The bounds of an abridged story.
const (
	shownEntries = 10
	shownFields  = 6
)

// Story is what happened to one object.
type Story struct {
	Object  string  `json:"object"`
	Entries []Entry `json:"entries"`
	// Notes say what the trace cannot tell.
	Notes []string `json:"notes,omitempty"`
}

// Entry is a write, a write that was refused, a reconcile that the object woke and that
// did not write it, or the end of a process. One without a time stands for those left out.
type Entry struct {
	At     string   `json:"at,omitempty"`
	Text   string   `json:"text"`
	Amiss  bool     `json:"amiss,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// Within says in which reconcile it happened, and Lines what else did.
	Within string `json:"within,omitempty"`
	Lines  []Line `json:"lines,omitempty"`
}

// Options say how much of a story to tell.
type Options struct {
	// All leaves nothing out.
	All bool
	// Moments are those at which checks failed. What led up to each is kept.
	Moments []time.Duration
}

type teller struct {
	Options
	ref  trace.Ref
	told map[*reconcile]bool
}

func (t *teller) limit(n, most int) int {
	if t.All {
		return n
	}
	return min(n, most)
}

// Tell returns the story of an object that was wanted.
func (r *Reader) Tell(ref trace.Ref, options Options) Story {
	t, o := &teller{options, ref, map[*reconcile]bool{}}, r.objects[ref]
	wrote := map[*reconcile]bool{}
	for _, e := range o.entries {
		wrote[e.in] = wrote[e.in] || e.Type != trace.TypeReconcileStart
	}
	entries := slices.DeleteFunc(slices.Clone(o.entries), func(e entry) bool { return e.Type == trace.TypeReconcileStart && wrote[e.in] })

	story, kept := Story{Object: ref.String(), Notes: r.notes(o)}, t.choose(entries)
	for i := 0; i < len(entries); {
		gap := slices.Index(append(slices.Clip(kept[i:]), true), true)
		if gap > 1 {
			story.Entries, i = append(story.Entries, leftOut(entries[i:i+gap])), i+gap
		} else {
			story.Entries, i = append(story.Entries, t.entry(entries[i])), i+1
		}
	}
	return story
}

func (r *Reader) notes(o *object) (notes []string) {
	if !r.caches {
		notes = append(notes, "This trace is of an earlier release. It lacks what reconciles read from their caches, whether that was stale, and which write each watch event was for.")
	} else if slices.ContainsFunc(o.entries, func(e entry) bool { return e.in != nil && e.Program() != "" }) {
		notes = append(notes, "What a program reads from its caches cannot be seen. A line that says unseen has a change that its watches had not brought it when the reconcile began.")
	}
	if !r.ended {
		notes = append(notes, "The story stops before the end of the run.")
	}
	return notes
}

// choose keeps the first entries, the last, the controllers' last write, and those up to each moment.
// What room is left goes to the latest that are neither idle nor amid others like them.
func (t *teller) choose(entries []entry) []bool {
	kept, room := make([]bool, len(entries)), t.limit(len(entries), shownEntries)
	keep := func(from, to int) {
		for i := max(from, 0); i < min(to, len(entries)); i++ {
			if !kept[i] {
				kept[i], room = true, room-1
			}
		}
	}
	if t.All {
		keep(0, len(entries))
	}
	keep(0, 2)
	keep(len(entries)-2, len(entries))
	for i, e := range slices.Backward(entries) {
		if e.Change != nil && e.ByManager() {
			keep(i, i+1)
			break
		}
	}
	for _, moment := range t.Moments {
		after := slices.IndexFunc(entries, func(e entry) bool { return e.At > moment })
		keep(after-2, after)
	}
	for i := len(entries) - 2; i > 0 && room > 0; i-- {
		if !entries[i].idle() && !repeats(entries, i) {
			keep(i, i+1)
		}
	}
	return kept
}

// idle reports whether an entry is a reconcile that succeeded, and wrote nothing at all.
func (e entry) idle() bool {
	return e.Type == trace.TypeReconcileStart && !e.in.failed() && !slices.ContainsFunc(e.in.acts, func(a act) bool { return a.Change != nil })
}

// repeats reports whether an entry is amid others like it, also where two kinds take turns.
func repeats(entries []entry, i int) bool {
	shape := entries[i].shape()
	like := func(e entry) bool { return e.shape() == shape }
	return slices.ContainsFunc(entries[max(0, i-4):i], like) && slices.ContainsFunc(entries[i+1:min(len(entries), i+5)], like)
}

// shape is the same for entries that differ only in their values.
func (e entry) shape() string {
	shape := e.Author() + " " + string(e.Type)
	switch {
	case e.Change != nil:
		shape += " " + e.Change.Op
		for _, edit := range e.Edits() {
			shape += " " + edit.Path
		}
	case e.Call != nil:
		shape += fmt.Sprint(" ", e.Call.Operation, e.Call.Status)
	case e.in != nil:
		shape += fmt.Sprint(" ", e.in.failed())
	}
	return shape
}

func leftOut(entries []entry) Entry {
	counts := map[trace.Type]int{}
	for _, e := range entries {
		counts[e.Type]++
	}
	var parts []string
	for _, kind := range []struct {
		trace.Type
		noun string
	}{{trace.TypeChange, "write"}, {trace.TypeCall, "refused write"}, {trace.TypeReconcileStart, "other reconcile"}, {trace.TypeManagerStop, "stop"}} {
		if counts[kind.Type] > 0 {
			parts = append(parts, count(counts[kind.Type], kind.noun))
		}
	}
	return Entry{Text: fmt.Sprintf("left out, from %s to %s: %s", trace.Clock(entries[0].At), trace.Clock(entries[len(entries)-1].At), strings.Join(parts, ", "))}
}

func (t *teller) entry(e entry) Entry {
	told := Entry{At: trace.Clock(e.At), Text: e.Words(), Amiss: true}
	switch {
	case e.Change != nil:
		told.Text, told.Fields, told.Amiss = e.Author()+" "+e.Change.Op+" it", t.fields(e.Event), false
		if e.Change.Subresource != "" {
			told.Text += ", through " + e.Change.Subresource
		}
	case e.Type == trace.TypeReconcileStart:
		told.Text, told.Amiss = e.Controller+" reconciled, and did not write it", false
	}
	switch in := e.in; {
	case in == nil && e.ByManager() && e.Type != trace.TypeManagerStop:
		told.Within = "with a context or on a goroutine that leads back to no running reconcile"
	case in == nil:
	case t.told[in]:
		told.Within = fmt.Sprintf("also in reconcile %d", in.start.Reconcile)
	default:
		t.told[in] = true
		told.Within = fmt.Sprintf("in reconcile %d, of %s by %s, begun at %s", in.start.Reconcile, in.start.Object, in.start.Actor, trace.Clock(in.start.At))
		told.Lines = t.lines(in)
	}
	return told
}

// givenFields say which object it is, or repeat the rest.
var givenFields = []string{
	"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.uid", "metadata.creationTimestamp",
	"metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
}

func (t *teller) fields(e *trace.Event) (lines []string) {
	edits := slices.DeleteFunc(trace.Telling(e.Edits()), func(edit trace.Edit) bool {
		// Of a new owner, the kind and the name are enough.
		return slices.Contains(givenFields, edit.Path) ||
			!t.All && e.Change.Old == nil && strings.HasPrefix(edit.Path, "metadata.ownerReferences[") && !strings.HasSuffix(edit.Path, "].kind")
	})
	for _, edit := range edits[:t.limit(len(edits), shownFields)] {
		lines = append(lines, edit.String())
	}
	if more := len(edits) - len(lines); more > 0 {
		lines = append(lines, "and "+count(more, "more field"))
	}
	return lines
}

// String sets the story out for a terminal, without its object's name.
func (s Story) String() string {
	width := len("...")
	for _, e := range s.Entries {
		width = max(width, len(e.At))
	}
	var b strings.Builder
	margin := strings.Repeat(" ", width+2)
	for _, e := range s.Entries {
		if e.At == "" {
			e.At = "..."
		}
		fmt.Fprintf(&b, "\n%-*s  %s\n", width, e.At, printable.Line(e.Text))
		for _, field := range e.Fields {
			b.WriteString(margin + "  " + printable.Line(field) + "\n")
		}
		if e.Within != "" {
			b.WriteString(margin + printable.Line(e.Within) + "\n")
		}
		times := 0
		for _, line := range e.Lines {
			times = max(times, len(line.At))
		}
		for _, line := range e.Lines {
			fmt.Fprintf(&b, "%s  %-*s  %-6s  %s\n", margin, times, line.At, printable.Line(line.Label), printable.Line(line.Text))
		}
	}
	for _, note := range s.Notes {
		b.WriteString("\n" + note + "\n")
	}
	return b.String()
}
