package explore

import (
	"context"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
)

// shrink simplifies a failing trial step by step, for as long as the same check
// still fails. Each step takes something away, so it ends. If ctx ends first,
// the find is as small as it had become.
func (x *explorer) shrink(ctx context.Context, found trial) *Find {
	best := found
	still := func(ctx context.Context, c candidate) trial {
		t := x.run(ctx, c, "")
		if c.heal > 0 {
			t = x.awaitTargets(ctx, t)
		}
		shows := func(t trial) bool { return !t.cut && slices.Contains(t.symptoms, found.symptom) }
		// A scenario may need its own fault in order to converge. To fail without
		// it is then no smaller form of this failure.
		if shows(t) && len(c.scripted) < len(found.scripted) && len(c.faults) > 0 {
			c = t.candidate
			c.faults = nil
			t.cut = shows(x.run(ctx, c, ""))
		}
		t.cut = !shows(t)
		return t
	}
	for smaller := true; smaller; {
		x.Progress("shrinking, at " + results.Count(best.size(), "fault"))
		smaller = false
		for t := range supervise.InOrder(ctx, x.Parallel, slices.Values(best.simpler(x.Job.Seed)), still) {
			if !t.cut {
				best, smaller = t, true
				break
			}
		}
	}
	best = best.withFailedChecks()
	find := &Find{Result: best.told(), Err: best.Err, Variant: x.Job.Variant, Seed: best.seed, Before: found.size(), doc: x.doc, candidate: best.candidate}
	for _, check := range best.checks {
		find.Differences = append(find.Differences, check.Difference)
	}
	for _, own := range best.scripted {
		find.Faults = append(find.Faults, own.String())
	}
	for _, f := range best.faults {
		find.Faults = append(find.Faults, f.String())
	}
	return find
}

func (c candidate) size() int { return len(c.scripted) + len(c.faults) }

// simpler gives the candidates that are one step simpler, the largest steps first.
func (c candidate) simpler(firstSeed int64) []candidate {
	var out []candidate
	add := func(change func(*candidate)) {
		next := c
		next.faults, next.scripted = slices.Clone(c.faults), slices.Clone(c.scripted)
		change(&next)
		out = append(out, next)
	}
	if len(c.faults) > 2 {
		for _, f := range c.faults {
			add(func(n *candidate) { n.faults = []fault{f} })
		}
	}
	for i := range c.faults {
		add(func(n *candidate) { n.faults = slices.Delete(n.faults, i, i+1) })
	}
	for i := range c.scripted {
		add(func(n *candidate) { n.scripted = slices.Delete(n.scripted, i, i+1) })
	}
	for i, f := range c.faults {
		for _, fewer := range slices.Compact([]int{f.times / 2, f.times - 1}) {
			if fewer > 0 {
				add(func(n *candidate) { n.faults[i].times = fewer })
				add(func(n *candidate) { n.faults[i].skip, n.faults[i].times = f.skip+f.times-fewer, fewer })
			}
		}
	}
	if c.seed != firstSeed {
		add(func(n *candidate) { n.seed = firstSeed })
	}
	return out
}
