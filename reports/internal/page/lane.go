package page

import (
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// A lane is a row of the page's swimlane chart. It follows one request through one
// work queue of one replica.
type lane struct {
	Actor      string       `json:"actor"`
	Controller string       `json:"controller"`
	Object     string       `json:"object"`
	Spans      []span       `json:"spans"`
	Reconciles []*reconcile `json:"reconciles"`

	since    seconds // Spans are complete up to here
	pending  bool    // it is on the queue, or will be at due
	due      seconds
	waitsAs  state
	triggers []*trace.Event // the first few enqueues since the last reconcile began
	enqueues int
	running  *reconcile
}

// shownTriggers is how many of the enqueues behind one reconcile are listed.
const shownTriggers = 5

// enqueue notes a request. As in a work queue, the earliest one wins.
func (l *lane) enqueue(e *trace.Event) {
	at := seconds(e.At)
	if l.running == nil {
		l.wait(at)
	}
	if due := at + seconds(e.Delay); !l.pending || due < l.due {
		l.pending, l.due, l.waitsAs = true, due, requeueAfter
		if e.Cause == trace.CauseBackoff {
			l.waitsAs = backingOff
		}
	}
	if l.enqueues++; len(l.triggers) < shownTriggers {
		l.triggers = append(l.triggers, e)
	}
}

// wait accounts for the time up to now, in which no reconcile ran.
func (l *lane) wait(now seconds) {
	if l.pending {
		l.Spans = extend(l.Spans, span{l.since, min(l.due, now), l.waitsAs})
		l.Spans = extend(l.Spans, span{max(l.since, l.due), now, queued})
	}
	l.since = now
}

func (l *lane) start(r *reconcile) {
	l.stop(r.From)
	l.running = r
}

// finish ends the running reconcile, and divides its time among its calls.
func (l *lane) finish(now seconds, result string) {
	r := l.running
	r.To, r.Result = now, clip(result)
	for _, s := range flatten(span{r.From, now, working}, r.calls) {
		l.Spans = extend(l.Spans, s)
	}
	l.since, l.running, r.calls = now, nil, nil
}

// stop cuts off what runs and forgets what waits.
func (l *lane) stop(now seconds) {
	if l.running != nil {
		l.running.Failed = true
		l.finish(now, "cut off: its manager stopped, or the run ended")
	}
	l.wait(now)
	l.pending, l.triggers, l.enqueues = false, nil, 0
}

// clip bounds a user's text, and says so.
func clip(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + " [cut; the trace has the rest]"
}
