package story

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// The bounds of an abridged reconcile.
const (
	shownWakes  = 2
	shownMissed = 2
	shownActs   = 8
)

// Line is one thing that a reconcile did, or that it should be known for.
type Line struct {
	// At is empty for a line that goes on from the one before.
	At string `json:"at,omitempty"`
	// Label is woken, unseen, read, stale, called, sent, wrote or ended, or empty for a note.
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`
	// Amiss marks a stale read, a refusal or an error.
	Amiss bool `json:"amiss,omitempty"`
}

// lines tells of a reconcile in the story of one object.
func (t *teller) lines(in *reconcile) []Line {
	var lines []Line
	wakes := slices.Clone(in.wakes)
	if own := slices.IndexFunc(wakes, func(w wake) bool { return w.Trigger == t.ref }); own >= shownWakes && !t.All {
		wakes[shownWakes-1] = wakes[own]
	}
	for _, w := range wakes[:t.limit(len(wakes), shownWakes)] {
		lines = append(lines, Line{At: trace.Clock(w.due()), Label: "woken", Text: w.words()})
	}
	if more := len(in.wakes) - len(lines); more > 0 {
		lines = append(lines, Line{Label: "woken", Text: "and " + count(more, "more time")})
	} else if len(lines) == 0 {
		lines = append(lines, Line{Label: "woken", Text: "by something that the trace does not show"})
	}
	lines = append(lines, t.unseen(in)...)

	acts, leftOut := t.acts(in)
	if lines = append(lines, acts...); leftOut > 0 {
		lines = append(lines, Line{Text: "(" + count(leftOut, "line") + " left out)"})
	}
	switch end := in.end; {
	case end == nil:
		return append(lines, Line{Label: "ended", Text: "not before the story does", Amiss: true})
	case end.Type == trace.TypeManagerStop:
		return append(lines, Line{At: trace.Clock(end.At), Label: "ended", Text: "cut off, as " + end.Words(), Amiss: true})
	default:
		return append(lines, Line{At: trace.Clock(end.At), Label: "ended", Text: strings.Join(strings.Fields(end.Outcome.Words()), " "), Amiss: in.failed()})
	}
}

func (r *reconcile) failed() bool {
	return r.end == nil || r.end.Type == trace.TypeManagerStop || r.end.Outcome != nil && r.end.Outcome.Error != ""
}

func (w wake) words() (text string) {
	switch w.Cause {
	case trace.CauseWatch:
		if text = "by a watch event for " + w.Trigger.String(); w.listed {
			text = "by its cache's first list, after: " + w.change.Describe()
		} else if w.change != nil {
			text = "by the watch event for: " + w.change.Describe()
		}
	case trace.CauseResync:
		text = "by the cache's resync of " + w.Trigger.String()
	case trace.CauseRequeueAfter:
		return fmt.Sprintf("by a requeue after %s, asked for at %s", trace.Clock(w.Delay), trace.Clock(w.At))
	case trace.CauseBackoff:
		return fmt.Sprintf("by a retry after a backoff of %s, begun at %s", trace.Clock(w.Delay), trace.Clock(w.At))
	case trace.CauseProbe:
		text = "by ctrlsim's search for a lost wake-up, after the end"
	default:
		text = "by an add to its queue that came from no watch"
	}
	if w.Delay > 0 {
		text += " (with a delay of " + trace.Clock(w.Delay) + ")"
	}
	return text
}

// unseen names the changes that the process had not been sent, first those that have to do with the request.
func (t *teller) unseen(in *reconcile) []Line {
	request, changes := in.start.Object, in.unseen.changes()
	related := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool {
		owners := (&unstructured.Unstructured{Object: c.Change.New}).GetOwnerReferences()
		return c.Object != t.ref && c.request != request && c.Object.Name != request.Name && (len(owners) == 0 || owners[0].Name != request.Name)
	})
	if t.All {
		related = changes
	}
	lines := t.missed("unseen", related)
	if others := len(changes) - len(related); others > 0 {
		lines = append(lines, Line{Label: "unseen", Text: count(others, "change") + " to objects with no tie to the request by name, owner or writer"})
	}
	return lines
}

func (t *teller) missed(label string, changes []*change) (lines []Line) {
	for _, c := range changes[:t.limit(len(changes), shownMissed)] {
		lines = append(lines, Line{Label: label, Text: "it had not yet seen: " + c.Describe(), Amiss: true})
	}
	if more := len(changes) - len(lines); more > 0 {
		lines = append(lines, Line{Label: label, Text: "and " + count(more, "more change"), Amiss: true})
	}
	return lines
}

// acts keeps those that are amiss or about the object, and as many of the first others as there is room for.
func (t *teller) acts(in *reconcile) (lines []Line, leftOut int) {
	type told struct {
		lines []Line
		times int
		vital bool
	}
	var all []told
	for i, a := range in.acts {
		if i > 0 && a.made(in.acts[i-1]) {
			continue // its change says more
		}
		next := told{lines: t.act(a), times: 1}
		if i+1 < len(in.acts) && in.acts[i+1].made(a) {
			next.lines[0].addAnswer(in.acts[i+1].Call)
		}
		next.vital = a.Object == t.ref || slices.ContainsFunc(next.lines, func(l Line) bool { return l.Amiss })
		if last := len(all) - 1; last >= 0 && len(next.lines) == 1 && len(all[last].lines) == 1 && all[last].lines[0].Text == next.lines[0].Text {
			all[last].times++
		} else {
			all = append(all, next)
		}
	}
	room, shown := t.limit(len(all), shownActs), make([]bool, len(all))
	for _, onlyVital := range []bool{true, false} {
		for i, one := range all {
			if room > 0 && !shown[i] && (one.vital || !onlyVital) {
				shown[i], room = true, room-1
			}
		}
	}
	for i, one := range all {
		if one.times > 1 {
			one.lines[0].Text += fmt.Sprintf(" (%d times running)", one.times)
		}
		if shown[i] {
			lines = append(lines, one.lines...)
		} else {
			leftOut++
		}
	}
	return lines, leftOut + in.leftOut
}

// made reports whether an act is the call behind the change just before it. A call may name no single object.
func (a act) made(before act) bool {
	return a.Call != nil && a.Call.Writes() && before.Change != nil &&
		(a.Object == before.Object || a.Object.Name == "" && kindOf(a.Object) == kindOf(before.Object))
}

// addAnswer adds to the line of a change what went wrong with the call that made it.
func (l *Line) addAnswer(call *trace.Call) {
	if call.Status == 0 {
		l.Text, l.Amiss = l.Text+", but gave up waiting for the answer", true
	} else if call.Status/100 != 2 {
		l.Text, l.Amiss = fmt.Sprintf("%s, but the answer was %d", l.Text, call.Status), true
	}
	if call.Fault != "" {
		l.Text, l.Amiss = l.Text+" (fault: "+call.Fault+")", true
	}
}

func (t *teller) act(a act) []Line {
	line := Line{At: trace.Clock(a.At)}
	switch {
	case a.Read != nil:
		return t.read(a)
	case a.Change != nil && a.Object == t.ref:
		line.Label, line.Text = "wrote", a.Change.Op+" "+a.Object.String()
	case a.Change != nil:
		line.Label, line.Text = "wrote", strings.TrimPrefix(a.Words(), a.Author()+" ")
	default:
		line.Amiss = a.Call.Status/100 != 2 && (a.Call.Operation != "get" || a.Call.Status != 404) || a.Call.Fault != ""
		line.Label, line.Text, _ = strings.Cut(strings.TrimPrefix(a.Words(), a.Actor+" "), " ")
		if a.Call.Service == "" && !a.Call.Writes() && !a.Call.DryRun {
			line.Label, line.Text = "read", "from the API server, "+strings.Replace(line.Text, a.Object.String(), scopeWords(a.Object), 1)
		}
	}
	return []Line{line}
}

// read tells of a read from a cache, and of what it missed.
func (t *teller) read(a act) []Line {
	line := Line{At: trace.Clock(a.At), Label: "read"}
	var missed []*change
	switch {
	case a.Read.Error != "":
		line.Text, line.Amiss = strings.Join(strings.Fields(a.Read.Error), " "), true
	case a.Object.Name == "":
		// A cache's field selector asks an index, whose function only the controller knows.
		asked := newScope(a.Object, trace.Selectors{Labels: a.Read.Labels})
		missed = slices.DeleteFunc(a.pending.changes(), func(c *change) bool { return !asked.covers(c) })
		if line.Text = fmt.Sprint(a.Read.Found, " found"); len(missed) > 0 && a.Read.Fields != "" {
			line.Text += "; whether its index would have held what follows is not known"
		}
	default:
		line.Text, missed = a.got()
	}
	what := "get " + a.Object.String()
	if a.Object.Name == "" {
		what = "list " + scopeWords(a.Object)
		if selectors := strings.Trim(a.Read.Labels+","+a.Read.Fields, ","); selectors != "" {
			what += " with " + selectors
		}
	}
	line.Text = "from the cache, " + what + ": " + line.Text
	return append([]Line{line}, t.missed("stale", missed)...)
}

// scopeWords gives "Pod in shop" for a reference without a name.
func scopeWords(ref trace.Ref) string {
	if ref.Name != "" || ref.Namespace == "" {
		return ref.String()
	}
	return ref.Kind + " in " + ref.Namespace + trace.InCluster(ref.Cluster)
}

// got holds the version that a get found against the store's.
func (a act) got() (words string, missed []*change) {
	switch i := a.history.index(a.Version); {
	case a.Read.Found == 0 && a.history.state() == nil:
		return "not found", nil
	case a.Read.Found == 0:
		return "not found, though it existed", slices.DeleteFunc(a.pending.changes(), func(c *change) bool { return c.Object != a.Object })
	case i >= 0 && i == len(a.history)-1:
		return "up to date", nil
	case i >= 0:
		return "as written at " + trace.Clock(a.history[i].At), a.history[i+1:]
	case len(a.history) > 0 && older(a.Version, a.history[0].Version):
		return "as written before " + trace.Clock(a.history[0].At), a.history
	default:
		return "found", nil
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
