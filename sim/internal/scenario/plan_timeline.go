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
	// At counts unless When is given.
	At   time.Duration
	When Expr
	// Count is 1 without `repeat`.
	Count    int
	Every    time.Duration
	Optional bool
	// Action gives the verb of the i-th repetition.
	Action func(i int) (Action, error)
}

// Reaction is one entry of `reactions`.
type Reaction struct {
	Pos input.Pos
	// Name is the check that fails when it has no effect: "reactions[0]".
	Name     string
	When     Objects
	Optional bool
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

// Action is a verb: *Apply, *Patch, *Delete, *Set, *Restart or *Fault.
type Action interface{ Verb() string }

// Apply creates objects, or updates those that exist.
type Apply struct{ Manifests []Manifest }

// Manifest is one object to apply. Object is the caller's to modify. It has a
// namespace exactly if its kind has one, and nothing that only a server sets.
type Manifest struct {
	Pos    input.Pos
	Kind   *catalog.Kind
	Object map[string]any
}

// Patch sends a JSON merge patch to each target.
type Patch struct {
	Target      Objects
	Merge       map[string]any
	Subresource string
}

// Delete deletes each target.
type Delete struct {
	Target Objects
	// Propagation is "Background", "Foreground" or "Orphan".
	Propagation string
}

// Set gives a service's model new settings.
type Set struct {
	Service  string
	Settings Settings
}

// Restart stops the manager, or the leader among several, and starts another after Down.
type Restart struct {
	Down     time.Duration
	Graceful bool
}

// Fault disturbs the manager's calls. Empty selectors match all.
type Fault struct {
	// Service is empty for the API server. Path is a path.Match pattern.
	Service, Path string
	// Operations are those of the service.
	Operations []string
	// Verbs are API verbs.
	Verbs           []string
	Kind            *catalog.Kind
	Namespace, Name string
	// Subresource is nil for any, and points at "" for the object itself.
	Subresource *string

	Error     int
	Latency   *chance.Delay
	LostReply bool
	// Crash is "before" or "after" the call takes effect. Another manager starts after Down.
	Crash     string
	Down      time.Duration
	WatchLag  *chance.Delay
	DropWatch bool

	// For and Times are zero for no end. The first Skip matching calls are spared.
	For   time.Duration
	Times int
	Skip  int
	// Probability is 1 unless given.
	Probability float64
}

// Verb returns "apply".
func (*Apply) Verb() string { return "apply" }

// Verb returns "patch".
func (*Patch) Verb() string { return "patch" }

// Verb returns "delete".
func (*Delete) Verb() string { return "delete" }

// Verb returns "set".
func (*Set) Verb() string { return "set" }

// Verb returns "restart".
func (*Restart) Verb() string { return "restart" }

// Verb returns "fault".
func (*Fault) Verb() string { return "fault" }
