package page

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// A reconcile is what a click on the timeline shows.
type reconcile struct {
	ID     int64   `json:"id"`
	From   seconds `json:"from"`
	To     seconds `json:"to"`
	Result string  `json:"result"`
	Failed bool    `json:"failed,omitempty"`
	Wrote  bool    `json:"wrote,omitempty"`
	Lines  []line  `json:"lines,omitempty"`
	// LeftOut counts the lines for which the page had no room.
	LeftOut int `json:"leftOut,omitempty"`

	calls []span
	shown bool
}

// A line is a trigger, call, change or log of a reconcile.
type line struct {
	At   seconds `json:"at"`
	Kind string  `json:"kind"`
	Text string  `json:"text"`
	Diff string  `json:"diff,omitempty"`
	// Object is the one that a change is of.
	Object string `json:"object,omitempty"`
}

func (l line) size() int {
	return len(l.Text) + len(l.Diff) + len(l.Object) + len(`{"at":0.000000,"kind":"change","text":""},`)
}

func lineOf(e *trace.Event) line {
	l := line{At: seconds(e.At), Kind: string(e.Type)}
	switch e.Type {
	case trace.TypeEnqueue:
		l.Kind, l.Text = "trigger", strings.TrimSpace(fmt.Sprintf("%s %s", e.Cause, e.Trigger))
		if e.Delay > 0 {
			l.Text += ", after " + trace.Clock(e.Delay)
		}
	case trace.TypeCall:
		l.At, l.Text = seconds(e.Call.Began), callText(e)
	case trace.TypeChange:
		l.Text = strings.TrimSpace(fmt.Sprintf("%s %s %s", e.Change.Op, e.Object, e.Change.Subresource))
		if l.Object = e.Object.String(); len(e.Change.Diff) > 0 {
			var diff strings.Builder
			encoder := json.NewEncoder(&diff)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(e.Change.Diff) // it was decoded from JSON
			l.Diff = clip(strings.TrimSpace(diff.String()))
		}
	default:
		l.Text = strings.TrimSpace(e.Level + " " + e.Message)
	}
	l.Text = clip(l.Text)
	return l
}

func callText(e *trace.Event) string {
	c := e.Call
	what := c.Service + " " + c.Operation
	if c.Service == "" {
		what = strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Operation, e.Object, c.Subresource))
	}
	answer := "gave up"
	if c.Status != 0 {
		answer = fmt.Sprint(c.Status)
	}
	text := fmt.Sprintf("%s: %s after %s", what, answer, trace.Clock(c.Ends-c.Began))
	if c.Throttled > 0 {
		text += ", throttled for " + trace.Clock(c.Throttled) + " before"
	}
	if c.Fault != "" {
		text += " (fault: " + c.Fault + ")"
	}
	if c.Error != "" {
		text += ": " + c.Error
	}
	return text
}

func callSpans(c *trace.Call) []span {
	return []span{{seconds(c.Began - c.Throttled), seconds(c.Began), throttled}, {seconds(c.Began), seconds(c.Ends), inCall}}
}

func resultText(o *trace.Outcome) string {
	switch {
	case o.Panic != "":
		return "panic: " + o.Error + "\n" + o.Panic
	case o.Terminal:
		return "terminal error: " + o.Error
	case o.Error != "":
		return "error: " + o.Error
	case o.RequeueAfter > 0:
		return "RequeueAfter " + trace.Clock(o.RequeueAfter)
	case o.Requeue:
		return "Requeue"
	default:
		return "done"
	}
}
