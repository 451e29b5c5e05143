// Package endstate sums up what a run has left behind, and tells how that differs from
// what runs without faults leave.
//
// A [Recorder] follows the event stream and gives a [State]. That is a set of counts:
// how many objects of a kind there are, how many have some value in some field, how
// often a call succeeded. Counts know no names, so two runs that give two objects each
// other's place are alike, and each count can be stated as a measure of a scenario.
// [Compare] leaves out the counts on which the runs without faults disagree, and those
// that a correct controller may move by trying again or by choosing otherwise.
package endstate

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Request asks a run for its State.
type Request struct {
	// Kinds has the keys of the kinds whose fields are wanted. If it is nil, they are
	// those that the controller writes.
	Kinds []string
}

// State is what a run has left behind.
type State struct {
	Kinds map[string]*Objects
	Calls map[string]*Calls
	// Models has the numbers of each service's model.
	Models map[string]map[string]*Gauge
	// Steps names the steps of the timeline that ran.
	Steps []string
	// Marks has a hash for each way that the controller went. A run with a new one has done something new.
	Marks []uint64
	// Fresh says that the run's watch events had no lag. The Recorder leaves it to its caller.
	Fresh bool `json:"-"`
}

// Tally counts something that happens.
type Tally struct {
	// Total counts it whoever does it.
	Total int `json:",omitempty"`
	// Rounds counts it once for each request and step of the timeline, if the controller does it.
	Rounds int `json:",omitempty"`
	// Retried counts the times after which the controller had reason to do it again.
	Retried int `json:",omitempty"`
}

// Objects is the objects of one kind.
type Objects struct {
	Kind trace.Ref
	// Written says that the controller has written one.
	Written bool `json:",omitempty"`
	// Count is the number at the end, and Peak the most at any time.
	Count, Peak int
	// Orphans counts those that the controller made for an object which has since been deleted.
	Orphans          int `json:",omitempty"`
	Created, Deleted Tally
	Names            []string
	// Identities has the first objects that there ever were, by name.
	Identities map[string]Identity `json:",omitempty"`
	// Fields has each field that one of them has, or that the controller has written.
	Fields map[Path]*Field `json:",omitempty"`
}

// Identity is what a check can tell an object by.
type Identity struct {
	Namespace, Name string
	Owner           Owner `json:",omitzero"`
	// Generated says that the API server drew its name, and Written that the controller has written it.
	Generated, Written bool `json:",omitempty"`
	// Born is the time of the last step before its creation. Only steps that change an object count.
	Born time.Duration `json:",omitempty"`

	created time.Duration
}

// Owner is an object's first owner.
type Owner struct{ Kind, Name string }

// Field is one field over all objects of a kind.
type Field struct {
	// Own says that the controller has written it, and Removed that it has taken it away.
	Own, Removed bool `json:",omitempty"`
	// Holders are the objects that have it at the end, and Values the same by value, as JSON.
	Holders Holders             `json:",omitzero"`
	Values  map[string]*Holders `json:",omitempty"`
	// Replaced has, for values that the controller replaced, those that it put in their place.
	Replaced map[string][]string `json:",omitempty"`
	// Sets counts the creations with it and the changes of it. A list counts as a whole, and status not at all.
	Sets Tally `json:",omitzero"`
	// Updates has, by object, the times of the steps after which it changed. A list counts as a whole.
	Updates map[string][]time.Duration `json:",omitempty"`
	// Later has the objects in which it changed well after their creation.
	Later []string `json:",omitempty"`
}

// Holders is a number of objects, with the names of the first few.
type Holders struct {
	Count int
	Names []string
}

// Calls is the successful calls of one operation of a service, on one pattern of paths.
type Calls struct {
	Service, Operation, Path string
	Statuses                 []int
	Tally
	// Routine says that the controller makes the call again with no reason to, or apart from its reconciles.
	Routine bool `json:",omitempty"`
}

// Gauge is a number of a service's model.
type Gauge struct {
	// End is its last value, and Top the highest that it had at a step.
	End, Top float64
}

// Written gives the keys of the kinds that the controller has written. It is never nil.
func (s *State) Written() []string {
	kinds := []string{}
	for key, objects := range s.Kinds {
		if objects.Written {
			kinds = append(kinds, key)
		}
	}
	return kinds
}

// maxNames bounds the names that are kept to tell of a difference.
const maxNames = 50

// These bound the Identities of a kind, and the Updates of one object's field.
const (
	maxIdentities = 4 * maxNames
	maxUpdates    = 64
)

func (h *Holders) add(name string) {
	if h.Count++; len(h.Names) < maxNames {
		h.Names = append(h.Names, name)
	}
}

// entry gives a map's value for a key, which it adds if need be.
func entry[K comparable, V any](m *map[K]*V, key K) *V {
	if *m == nil {
		*m = map[K]*V{}
	}
	if (*m)[key] == nil {
		(*m)[key] = new(V)
	}
	return (*m)[key]
}

// orZero gives what a pointer leads to, or the zero value.
func orZero[T any](p *T) T {
	if p == nil {
		return *new(T)
	}
	return *p
}
