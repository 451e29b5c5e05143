package capacity

import (
	"cmp"
	"slices"
)

// Slot is a reservation that may be evicted, with what that would free.
type Slot struct {
	Name string
	Size Amount
}

// Policy names the slots to evict in one round, whatever the order of slots. It
// names none only if none would lessen the shortage.
//
// Sizes are compared by memory and then CPU, or the other way round if CPU alone
// is short. Of equal slots, the first by name goes.
type Policy func(slots []Slot, shortage Amount) []string

// SmallestFirst evicts the smallest slot.
func SmallestFirst(slots []Slot, shortage Amount) []string {
	slots, _ = useful(slots, shortage)
	if len(slots) == 0 {
		return nil
	}
	return []string{slices.MinFunc(slots, bySize).Name}
}

// Covering evicts the smallest slot that covers the shortage, or else the largest.
func Covering(slots []Slot, shortage Amount) []string {
	slots, shortage = useful(slots, shortage)
	if len(slots) == 0 {
		return nil
	}
	largest := slots[0]
	enough := slices.DeleteFunc(slots, func(s Slot) bool { return !s.Size.Covers(shortage) })
	if len(enough) == 0 {
		return []string{largest.Name}
	}
	return []string{slices.MinFunc(enough, bySize).Name}
}

// useful returns the slots that free some of what is short, largest first. If
// CPU alone is short, the two resources trade places in all that it returns, so
// that Memory is always the one that leads.
func useful(slots []Slot, shortage Amount) ([]Slot, Amount) {
	lead := func(a Amount) Amount { return a }
	if shortage.Memory == 0 {
		lead = func(a Amount) Amount { return Amount{a.CPU, a.Memory} }
	}
	var kept []Slot
	for _, s := range slots {
		if Helps(s, shortage) {
			kept = append(kept, Slot{s.Name, lead(s.Size)})
		}
	}
	slices.SortFunc(kept, func(a, b Slot) int { return cmp.Or(bySize(b, a), cmp.Compare(a.Name, b.Name)) })
	return kept, lead(shortage)
}

// Helps reports whether evicting the slot would lessen the shortage.
func Helps(s Slot, shortage Amount) bool { return !s.Size.Min(shortage).IsZero() }

func bySize(a, b Slot) int { return a.Size.Compare(b.Size) }
