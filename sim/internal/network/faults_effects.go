package network

import (
	"fmt"
	"net/http"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// effects is all that a fault can do, in the order in which it is worded.
var effects = []*effect{errorEffect, outageEffect, latencyEffect, lostReplyEffect, crashEffect, overtakenEffect, watchLagEffect, dropWatchEffect}

// effect is a key of a fault that says what the fault does.
type effect struct {
	key   scenario.Key
	class class
	// read sets the behaviour that the key's value v in the fault n asks for. It
	// returns the effect's wording, or "" if the value switches it off.
	read func(r *scenario.Reader, n, v *scenario.Node, b *behaviour) string
	// option is a key that needs the effect, and orphaned the error for it alone.
	option   scenario.Key
	orphaned string
}

// class says which effects may go together.
type class int

const (
	endsCalls class = iota
	slowsCalls
	reordersWrites
	onWatches
)

// behaviour is what a fault does to the calls and watches that it strikes.
type behaviour struct {
	latency, watchLag *chance.Delay
	ending            outcome
	// patience is how long a write waits to be overtaken.
	patience time.Duration
	// follows says that the ending needs the call to take effect first.
	follows bool
	// onWrites narrows a fault that names no verb to writes, and cuts any to watches.
	onWrites, cuts bool
	// outage spares nothing, and cuts the watches that are open.
	outage bool
}

var errorEffect = &effect{
	key: scenario.NewKey("error", scenario.IntegerIn(400, 599), "Answers the call with this HTTP status code. The call has no effect."),
	read: func(_ *scenario.Reader, _, v *scenario.Node, b *behaviour) string {
		b.ending.Error = scenario.Integer(v, 0)
		return fmt.Sprint("error ", b.ending.Error)
	},
}

var latencyEffect = &effect{
	key: scenario.NewKey("latency", scenario.ADelay, "Adds this delay to the call."), class: slowsCalls,
	read: func(r *scenario.Reader, _, v *scenario.Node, b *behaviour) string {
		b.latency = r.Delay(v)
		return "latency"
	},
}

var lostReplyEffect = &effect{
	key: scenario.NewKey("lostReply", scenario.ABool, "Lets the call take effect but loses the reply, so the caller sees a timeout."),
	read: func(_ *scenario.Reader, _, v *scenario.Node, b *behaviour) string {
		if scenario.Known(v) && !scenario.Flag(v) {
			return ""
		}
		b.ending.LostReply, b.follows, b.onWrites = true, true, true
		return "lostReply"
	},
}

var crashEffect = &effect{
	key:      scenario.NewKey("crash", scenario.OneOf("moment", "before", "after"), "Kills the calling process before or after the call takes effect."),
	option:   scenario.NewKey("down", scenario.ASpan, "The time from a `crash` until a new process starts. The default is `0s`."),
	orphaned: "down is the time after a crash, and this fault has none",
	read: func(_ *scenario.Reader, n, v *scenario.Node, b *behaviour) string {
		b.ending, b.follows, b.onWrites = outcome{Crash: true, Down: scenario.Span(n.Get("down"))}, v.Text == "after", true
		return "crash " + v.Text
	},
}

var watchLagEffect = &effect{
	key: scenario.NewKey("watchLag", scenario.ADelay, "Adds this delay to watch events."), class: onWatches,
	read: func(r *scenario.Reader, _, v *scenario.Node, b *behaviour) string {
		b.watchLag = r.Delay(v)
		return "watchLag"
	},
}

var dropWatchEffect = &effect{
	key: scenario.NewKey("dropWatch", scenario.ABool, "Breaks the matching watches."), class: onWatches,
	read: func(_ *scenario.Reader, _, v *scenario.Node, b *behaviour) string {
		if scenario.Known(v) && !scenario.Flag(v) {
			return ""
		}
		b.ending.Error, b.cuts = http.StatusServiceUnavailable, true
		return "dropWatch"
	},
}
