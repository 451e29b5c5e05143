package capacity

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A flag on the command line still wins.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Small numbers make ties and exact covers common.
func amounts(limit int64) *rapid.Generator[Amount] {
	return rapid.Custom(func(t *rapid.T) Amount {
		return Amount{rapid.Int64Range(0, limit).Draw(t, "memory"), rapid.Int64Range(0, limit).Draw(t, "cpu")}
	})
}

func drawHost(t *rapid.T) (slots []Slot, shortage Amount) {
	for i, size := range rapid.SliceOfN(amounts(8), 0, 9).Draw(t, "sizes") {
		slots = append(slots, Slot{fmt.Sprint("s", i), size})
	}
	return rapid.Permutation(slots).Draw(t, "slots"), amounts(24).Draw(t, "shortage")
}

// bruteOrder is the documented order of sizes.
func bruteOrder(shortage Amount) func(a, b Amount) int {
	return func(a, b Amount) int {
		if shortage.Memory == 0 {
			return slices.Compare([]int64{a.CPU, a.Memory}, []int64{b.CPU, b.Memory})
		}
		return slices.Compare([]int64{a.Memory, a.CPU}, []int64{b.Memory, b.CPU})
	}
}

func total(slots []Slot) (sum Amount) {
	for _, s := range slots {
		sum = Amount{sum.Memory + s.Size.Memory, sum.CPU + s.Size.CPU}
	}
	return sum
}

func names(slots []Slot) (names []string) {
	for _, s := range slots {
		names = append(names, s.Name)
	}
	return names
}

func TestFewestAgreesWithEverySubset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots, shortage := drawHost(t)
		got := Fewest(slices.Clone(slots), shortage)

		order, all := bruteOrder(shortage), total(slots)
		largerFirst := func(a, b Slot) int { return cmp.Or(order(b.Size, a.Size), cmp.Compare(a.Name, b.Name)) }
		slices.SortFunc(slots, largerFirst)
		best := slots
		for mask := range 1 << len(slots) {
			var set []Slot
			for i, s := range slots {
				if mask>>i&1 == 1 {
					set = append(set, s)
				}
			}
			sum := total(set)
			if sum.Memory >= min(shortage.Memory, all.Memory) && sum.CPU >= min(shortage.CPU, all.CPU) &&
				cmp.Or(len(set)-len(best), order(sum, total(best)), slices.CompareFunc(set, best, largerFirst)) < 0 {
				best = set
			}
		}
		if !slices.Equal(got, names(best)) {
			t.Fatalf("got %v, want %v", got, best)
		}
	})
}

func TestOneARoundPoliciesAgreeWithASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots, shortage := drawHost(t)
		smallest, covering := SmallestFirst(slices.Clone(slots), shortage), Covering(slices.Clone(slots), shortage)

		slots = slices.DeleteFunc(slots, func(s Slot) bool {
			return s.Size.Memory*shortage.Memory == 0 && s.Size.CPU*shortage.CPU == 0
		})
		slices.SortFunc(slots, func(a, b Slot) int { return cmp.Or(bruteOrder(shortage)(a.Size, b.Size), cmp.Compare(a.Name, b.Name)) })
		if want := names(slots[:min(1, len(slots))]); !slices.Equal(smallest, want) {
			t.Fatalf("smallest-first gave %v, want %v", smallest, want)
		}
		var want []string
		for _, s := range slots {
			if (s.Size.Memory >= shortage.Memory && s.Size.CPU >= shortage.CPU) || s.Size == slots[len(slots)-1].Size {
				want = []string{s.Name}
				break
			}
		}
		if !slices.Equal(covering, want) {
			t.Fatalf("covering gave %v, want %v", covering, want)
		}
	})
}

func TestFewestEndsOnALargeHost(t *testing.T) {
	var slots []Slot
	sizes := map[string]Amount{}
	for i := range int64(2000) {
		s := Slot{fmt.Sprint("s", i), Amount{1000 + i*7919%1009, 1000 + i*104729%997}}
		slots, sizes[s.Name] = append(slots, s), s.Size
	}
	shortage := Amount{900_000, 950_000}
	chosen := Fewest(slots, shortage)
	var freed Amount
	for _, name := range chosen {
		freed = freed.Plus(sizes[name])
		delete(sizes, name)
	}
	// Slots of average size would take over 630.
	if !freed.Covers(shortage) || len(chosen) > 560 {
		t.Errorf("%d slots free %v of %v", len(chosen), freed, shortage)
	}
}

func TestBlockCountsNoVMTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slot, confirmed, pending := amounts(9).Draw(t, "slot"), amounts(9).Draw(t, "confirmed"), amounts(9).Draw(t, "pending")
		// With its running VMs, a slot takes its size or what all its VMs need.
		want := Amount{max(slot.Memory, confirmed.Memory+pending.Memory), max(slot.CPU, confirmed.CPU+pending.CPU)}
		if got := Block(slot, confirmed, pending).Plus(confirmed); got != want {
			t.Fatalf("takes %v, want %v", got, want)
		}
	})
}

func TestRankingAgreesWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ranking Ranking
		hosts := map[string]Host{}
		name, zone := rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.SampledFrom([]string{"", "east", "west"})
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				h := Host{name.Draw(t, "name"), zone.Draw(t, "zone"), amounts(4).Draw(t, "free").Minus(Amount{1, 1})}
				hosts[h.Name] = h
				ranking.Set(h)
			},
			"remove": func(t *rapid.T) {
				n := name.Draw(t, "name")
				delete(hosts, n)
				ranking.Remove(n)
			},
			"": func(t *rapid.T) {
				in, need := zone.Draw(t, "zone"), amounts(2).Draw(t, "need")
				var want Host
				for _, h := range hosts {
					fits := (in == "" || in == h.Zone) && h.Free.Memory >= need.Memory && h.Free.CPU >= need.CPU
					if fits && (want.Name == "" || cmp.Or(bruteOrder(Amount{1, 1})(want.Free, h.Free), cmp.Compare(h.Name, want.Name)) < 0) {
						want = h
					}
				}
				if got, found := ranking.Roomiest(in, need); got != want.Name || found != (want.Name != "") {
					t.Fatalf("got %q, want %q", got, want.Name)
				}
			},
		})
	})
}
