package scenario

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Step is one entry of the timeline.
type Step struct {
	Pos input.Pos
	// Name is the check that fails when the step has no effect: "timeline[2]", from 0.
	Name string
	Verb string
	// At counts unless When is given.
	At   time.Duration
	When Expr
	// Count is 1 without `repeat`.
	Count    int
	Every    time.Duration
	Optional bool
	Retry    Retry
	// Action gives the verb of the i-th repetition.
	Action func(i int) (Action, error)
}

// Reaction is one entry of `reactions`.
type Reaction struct {
	Pos input.Pos
	// Name is the check that fails when it has no effect: "reactions[0]".
	Name     string
	Verb     string
	When     Objects
	Optional bool
	Retry    Retry
	// After gives the delay, and Action the verb, for the object that came to match.
	After  func(self map[string]any) (chance.Delay, error)
	Action func(self map[string]any) (Action, error)
}

// Trigger is a step whose `when` came to hold, or a reaction and the object
// that came to match it. Self is shared with the store.
type Trigger struct {
	Step     *Step
	Reaction *Reaction
	Self     map[string]any
}

// Action is what a verb's Read gives.
type Action = any

// Manifest is one object to apply. Object is the caller's to modify. It has a
// namespace exactly if its kind has one, and nothing that only a server sets.
type Manifest struct {
	Pos    input.Pos
	Kind   *catalog.Kind
	Object map[string]any
}
