package timeline

import (
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var restartVerb = &verb{
	Verb: scenario.Verb{
		Key: scenario.NewKey("restart", scenario.StructOf(
			scenario.NewKey("program", scenario.AText, "The program to stop. It is required if the scenario has several."),
			scenario.NewKey("down", scenario.ASpan, "The time until a new process starts. The default is `0s`."),
			scenario.NewKey("graceful", scenario.ABool, "Lets the process shut down, instead of killing it. The default is `false`."),
			scenario.OptionalKey,
		), "Stops the controller's process, or the leader if there are several replicas, and starts a new one."),
		Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action {
			if names := r.ProgramNames(); len(names) > 1 && n.Get("program") == nil {
				r.Fail(n, "restart needs the key \"program\": one of %s", strings.Join(names, ", "))
			}
			return &Restart{Program: r.Program(n.Get("program")), Down: scenario.Span(n.Get("down")), Graceful: scenario.Flag(n.Get("graceful"))}
		},
	},
	noEffect: func(*entry) (expected, seen string) {
		return "the restart stops a manager", "no manager was running, and none stayed down for longer"
	},
}

// Restart stops the manager, or the leader among several, and starts another after Down.
type Restart struct {
	// Program is empty if the step names none.
	Program  string
	Down     time.Duration
	Graceful bool
}

func (r *Restart) do(e *attempt) error {
	e.announce("%s", strings.TrimSpace("restart "+r.Program))
	e.changed = e.Processes.Restart(r.Program, r.Down, r.Graceful) || e.changed
	return nil
}
