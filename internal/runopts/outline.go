package runopts

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Outline is what a search that adds faults to a variant must know of it.
type Outline struct {
	// Document is the scenario as it was written, merged over the one that it extends.
	Document *yamldoc.Node
	Start    time.Time
	Duration time.Duration
	Params   map[string]any
	// Steps has the `at` of each step of the timeline, and zero for one with `when`.
	Steps  []time.Duration
	Expect []Expectation
	// Programs counts the programs.
	Programs int
	// Knows reports whether the scenario can name a kind, which is given with its group.
	Knows func(kind string) bool
}

// Expectation is an entry of `expect`, parted at its outermost &&.
type Expectation struct {
	Name string
	// Lasting is the CEL of the parts that no fault excuses. It is empty if there are none.
	Lasting string
	// Fragile has the parts that a correct controller may break after a fault.
	Fragile []Fragile
}

// Fragile is a part of an expectation, with the reason why a fault may break it.
type Fragile struct{ Source, Reason string }

// Untriggered ends the message of a check whose deadline never began. A search excuses that, since a fault may skip the state that begins it.
const Untriggered = "so within has tested nothing"
