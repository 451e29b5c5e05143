package capacity

import (
	"cmp"
	"slices"
)

// searchSteps bounds Fewest, whose problem is NP-hard. It is enough to try
// every subset of 16 slots, and of many more when sizes repeat.
const searchSteps = 1 << 16

// Fewest evicts the fewest slots that cover the shortage, and of those sets the
// one that frees the least; a tie goes to the set with the larger slots. Of a
// resource that all slots together cannot cover, it frees all there is.
//
// If the search runs out of steps it keeps the best cover so far, which is no
// worse than a greedy one.
func Fewest(slots []Slot, shortage Amount) []string {
	slots, shortage = useful(slots, shortage)
	if len(slots) == 0 {
		return nil
	}
	s := search{slots: slots, rest: make([]Amount, len(slots)+1), largest: make([]Amount, len(slots)+1)}
	for i, slot := range slices.Backward(slots) {
		s.rest[i] = s.rest[i+1].Plus(slot.Size)
		s.largest[i] = s.largest[i+1].Max(slot.Size)
	}
	s.need = shortage.Min(s.rest[0])
	s.startGreedily()
	s.extend(nil, 0, Amount{})

	names := make([]string, len(s.best))
	for i, chosen := range s.best {
		names[i] = slots[chosen].Name
	}
	return names
}

// search is a branch and bound over slots, largest first.
type search struct {
	slots []Slot
	need  Amount
	// rest[i] is the sum of slots[i:], and largest[i] their maximum.
	rest, largest []Amount

	best  []int
	freed Amount
	steps int
}

// startGreedily takes the slots that cover the largest share of the need until
// it is met, then gives back those that turned out to be spare.
func (s *search) startGreedily() {
	share := func(i int) float64 {
		part := s.slots[i].Size.Min(s.need)
		return float64(part.Memory)/float64(max(s.need.Memory, 1)) + float64(part.CPU)/float64(max(s.need.CPU, 1))
	}
	order := make([]int, len(s.slots))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(share(b), share(a)) })
	taken := 0
	for ; !s.freed.Covers(s.need); taken++ {
		s.freed = s.freed.Plus(s.slots[order[taken]].Size)
	}
	for _, i := range slices.Backward(order[:taken]) {
		if without := s.freed.Minus(s.slots[i].Size); without.Covers(s.need) {
			s.freed = without
		} else {
			s.best = append(s.best, i)
		}
	}
	slices.Sort(s.best)
}

// extend tries each way to add slots[from:] to chosen, which frees freed.
func (s *search) extend(chosen []int, from int, freed Amount) {
	if freed.Covers(s.need) {
		if cmp.Or(cmp.Compare(len(chosen), len(s.best)), freed.Compare(s.freed), slices.Compare(chosen, s.best)) < 0 {
			s.best, s.freed = slices.Clone(chosen), freed
		}
		return
	}
	for i := from; i < len(s.slots) && s.steps < searchSteps; i++ {
		s.steps++
		if !freed.Plus(s.most(i, len(s.best)-len(chosen))).Covers(s.need) {
			return
		}
		if i == from || s.slots[i].Size != s.slots[i-1].Size {
			s.extend(append(chosen, i), i+1, freed.Plus(s.slots[i].Size))
		}
	}
}

// most is an upper bound on what n of slots[from:] free.
func (s *search) most(from, n int) Amount {
	n = min(max(n, 0), len(s.slots)-from)
	return Amount{
		Memory: s.rest[from].Memory - s.rest[from+n].Memory,
		CPU:    min(s.rest[from].CPU, int64(n)*s.largest[from].CPU),
	}
}
