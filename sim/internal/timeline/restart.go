package timeline

import (
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var restartVerb = &verb{
	Verb: scenario.Verb{
		Key: scenario.NewKey("restart", scenario.StructOf(
			scenario.NewKey("down", scenario.ASpan, "The time until a new manager starts."),
			scenario.NewKey("graceful", scenario.ABool, "Lets the manager shut down, instead of killing it."),
			scenario.OptionalKey,
		), "Stops the manager and starts another."),
		Read: func(_ *scenario.Reader, n *scenario.Node) scenario.Action {
			return &Restart{Down: scenario.Span(n.Get("down")), Graceful: scenario.Flag(n.Get("graceful"))}
		},
	},
	noEffect: func(*entry) (expected, seen string) {
		return "the restart stops a manager", "no manager was running, and none stayed down for longer"
	},
}

// Restart stops the manager, or the leader among several, and starts another after Down.
type Restart struct {
	Down     time.Duration
	Graceful bool
}

func (r *Restart) do(e *entry) error {
	e.announce("restart")
	e.changed = e.Processes.Restart(r.Down, r.Graceful) || e.changed
	return nil
}
