package scenario

import (
	"math"
	"slices"
)

var faultVerb = verb{
	key{"fault", structOf(slices.Concat(callKeys, []key{
		{"path", aText, "Only requests to the service whose path fits this pattern, in which * is part of one segment."},
		{"error", between(formInteger, 400, 599), "Answers with this HTTP status."},
		{"latency", aDelay, "Slows the call."},
		{"lostReply", aBool, "The call takes effect, and the caller sees a timeout."},
		{"crash", oneOf("moment", "before", "after"), "Kills the manager before or after the call takes effect."},
		{"down", aSpan, "The time from a crash until a new manager starts."},
		{"watchLag", aDelay, "Delays watch events."},
		{"dropWatch", aBool, "Breaks watches."},
		{"for", aSpan, "How long the fault lasts."},
		{"times", between(formInteger, 0, math.MaxInt32), "How many calls it strikes."},
		{"skip", between(formInteger, 0, math.MaxInt32), "How many matching calls it spares first."},
		{"probability", between(formNumber, 0, 1), "The chance that it strikes a matching call."},
		optionalKey,
	})...), "Disturbs the manager's calls to the API server or to a service."},
	(*reader).readFault,
}

func (r *reader) readFault(n *node) Action {
	calls := r.calls(n)
	f := &Fault{
		Service: calls.Service, Path: r.pattern(n.Get("path")),
		Kind: calls.Kind, Namespace: calls.Namespace, Name: calls.Name, Subresource: calls.Subresource,
		Error: integer(n.Get("error"), 0), Latency: r.delay(n.Get("latency")), LostReply: flag(n.Get("lostReply")),
		Crash: text(n.Get("crash")), Down: span(n.Get("down")),
		WatchLag: r.delay(n.Get("watchLag")), DropWatch: flag(n.Get("dropWatch")),
		For: span(n.Get("for")), Times: integer(n.Get("times"), 0), Skip: integer(n.Get("skip"), 0),
		Probability: number(n.Get("probability"), 1),
	}
	if f.Service == "" {
		f.Verbs = calls.Operations
	} else {
		f.Operations = calls.Operations
	}
	r.checkEffects(n, f)

	// Zero would be read as no end. A param may switch off a fault that is optional.
	for _, name := range []string{"for", "times", "probability"} {
		if v := n.Get(name); known(v) && span(v) == 0 && number(v, 0) == 0 {
			if f.Probability = 0; !r.optional {
				r.fail(v, "with %s: %s the fault would never fire; mark it optional: true if that is meant", name, v.Text)
			}
		}
	}
	return f
}

// checkEffects refuses a fault that does nothing, or things that exclude each other.
func (r *reader) checkEffects(n *node, f *Fault) {
	named := firstOf(n, "error", "lostReply", "crash", "latency", "watchLag", "dropWatch") != nil
	for _, name := range []string{"lostReply", "dropWatch"} {
		if known(n.Get(name)) && !flag(n.Get(name)) {
			n = without(n, name)
		}
	}
	outcome := firstOf(n, "error", "lostReply", "crash")
	onCalls, onWatches := firstOf(n, "error", "lostReply", "crash", "latency"), firstOf(n, "watchLag", "dropWatch")
	if outcome != nil {
		if second := firstOf(without(n, outcome.Text), "error", "lostReply", "crash"); second != nil {
			r.fail(second, "a call ends in one way, so %s and %s cannot go together", outcome.Text, second.Text)
		}
	}
	onService := n.Get("service") != nil && text(n.Get("service")) != apiService
	zero := func(name string) bool {
		v := n.Get(name)
		return v == nil || !pending(v) && r.delay(v).Median == 0
	}
	switch {
	case outcome == nil && n.Get("dropWatch") == nil && zero("latency") && zero("watchLag"):
		if f.Probability = 0; !r.optional || !named {
			r.fail(n, "the fault has no effect: give error, latency, lostReply, crash, watchLag or dropWatch")
		}
	case n.Get("down") != nil && n.Get("crash") == nil:
		r.fail(n.Get("down"), "down is the time after a crash, and this fault has none")
	case n.Get("path") != nil && !onService:
		r.fail(n.Get("path"), "path chooses calls to a service, so it needs service")
	case onWatches == nil:
	case onService:
		r.fail(onWatches, "%s is for the API server, so it cannot go with service", onWatches.Text)
	case onCalls != nil:
		r.fail(onWatches, "%s acts on watches and %s on calls: write two faults", onWatches.Text, onCalls.Text)
	case len(f.Verbs) > 0 && !slices.Contains(f.Verbs, "watch"):
		r.fail(onWatches, "%s acts on watches, so it cannot go with verb: %s", onWatches.Text, f.Verbs[0])
	case text(n.Get("subresource")) != "":
		r.fail(onWatches, "%s acts on watches, which have no subresource", onWatches.Text)
	}
}
