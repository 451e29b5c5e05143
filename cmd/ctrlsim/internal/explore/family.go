package explore

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Family is a kind of fault as --faults and the coverage name it.
type Family string

// The families.
const (
	Crash     Family = "crash"
	LostReply Family = "lost-reply"
	Stale     Family = "stale"
	Error     Family = "error"
	Delay     Family = "delay"
	Order     Family = "order"
)

// Families has them all, in the order of the report.
var Families = []Family{Crash, LostReply, Stale, Error, Delay, Order}

// ParseFamilies reads the names of --faults.
func ParseFamilies(names []string) ([]Family, error) {
	var known []string
	for _, family := range Families {
		known = append(known, string(family))
	}
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, input.Errorf("--faults: %s", input.Unknown("fault", name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(Families), func(f Family) bool { return !slices.Contains(names, string(f)) }), nil
}

func (k faultKind) family() Family {
	switch k {
	case crashAfter, crashBefore, restart:
		return Crash
	case lostReply:
		return LostReply
	case staleCache, droppedWatch:
		return Stale
	case slowCall, slowWrites, overtaken:
		return Delay
	case heldCall, heldEvents, unevenCalls, unevenWatches:
		return Order
	default:
		return Error
	}
}
