package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
)

// EndState is the name under which --ignore knows the comparison of end states. A colon
// and the start of a Difference's Name narrow it.
const EndState = "end-state"

// oracle holds the runs without added faults that end states are compared with. Most runs
// end as the bare seeds do. Only for one that does not are more controls made.
type oracle struct {
	request *endstate.Request
	survey  *survey
	// bare has the end states of the runs that differ only in their seed. It is complete before any fault is added.
	bare []*endstate.State

	mutex    sync.Mutex
	controls map[string]func() trial
}

func (x *explorer) beginOracle(first trial, s *survey) {
	if first.EndState != nil {
		x.oracle.request = &endstate.Request{Kinds: first.EndState.Written()}
	}
	x.oracle.survey, x.oracle.controls = s, map[string]func() trial{}
}

func (x *explorer) compare(run *endstate.State, bases []*endstate.State) []endstate.Difference {
	return slices.DeleteFunc(endstate.Compare(run, bases), func(d endstate.Difference) bool {
		return slices.ContainsFunc(x.Ignore, func(name string) bool {
			rest, ok := strings.CutPrefix(EndState+":"+d.Name, name)
			return ok && (rest == "" || strings.ContainsAny(rest[:1], ":.["))
		})
	})
}

// judgeEndState gives a trial that fails if one that has passed its checks has ended otherwise than it should.
func (x *explorer) judgeEndState(ctx context.Context, t trial) trial {
	if slices.Contains(x.Ignore, EndState) {
		return t
	}
	fresh := x.plain
	fresh.fresh = true
	bases := slices.Clone(x.oracle.bare)
	if control := x.control(ctx, fresh); control.EndState != nil {
		bases = append(bases, control.EndState)
	}
	long := t.candidate
	long.heal, long.putOff = x.Heal, nil
	suspects := x.compare(t.EndState, bases)
	if len(suspects) > 0 {
		// Short controls are enough to learn what is noise, and serve all runs.
		x.controls(ctx, candidate{heal: min(x.Heal, retriesResume)}, func(controls []*endstate.State) bool {
			suspects = x.compare(t.EndState, slices.Concat(bases, controls))
			return len(suspects) == 0
		})
	}
	suspects = slices.DeleteFunc(suspects, func(d endstate.Difference) bool {
		if d.Doubtful {
			t.doubt(d, "which a repeated call may explain")
		}
		return d.Doubtful
	})
	long.dropped = x.doc.untriggered(t)
	calm := long
	calm.pauses = x.doc.pausesFor(t.faults, x.Heal)
	firm := slices.DeleteFunc(slices.Clone(suspects), func(d endstate.Difference) bool { return !d.Firm || calm.pauses == nil })
	if found, ok := x.confirm(ctx, &t, long, firm); ok {
		return found
	}
	if found, ok := x.confirm(ctx, &t, calm, suspects); ok {
		return found
	}
	if t.cut = ctx.Err() != nil; t.cut {
		if t.doubts = nil; len(suspects) > 0 {
			t.doubt(suspects[0], "which the budget left no time to confirm")
		}
	}
	return t
}

func (t *trial) doubt(d endstate.Difference, why string) {
	if words := fmt.Sprintf("the end state differs in %s, %s", d.Name, why); !slices.Contains(t.doubts, words) {
		t.doubts = append(t.doubts, words)
	}
}

// confirm runs a candidate that has time to heal. The suspects that it still shows become
// checks, which must then pass without the added faults and fail with them.
func (x *explorer) confirm(ctx context.Context, first *trial, c candidate, suspects []endstate.Difference) (trial, bool) {
	if len(suspects) == 0 {
		return trial{}, false
	}
	healed := x.run(ctx, c, "")
	if healed.EndState == nil {
		// A run that cannot finish is a find, unless it is the course that keeps it from that.
		return healed, !healed.cut && x.controls(ctx, c, func([]*endstate.State) bool { return true }) != nil
	}
	// More time may have let a step's `when` hold.
	if len(c.dropped) > 0 {
		whole := c
		whole.dropped = nil
		if t := x.run(ctx, whole, ""); t.EndState != nil && len(x.doc.untriggered(t)) == 0 {
			c, healed = whole, t
		}
	}
	var lasting []endstate.Difference
	controls := x.controls(ctx, c, func(controls []*endstate.State) bool {
		lasting = slices.DeleteFunc(x.compare(healed.EndState, controls), func(d endstate.Difference) bool {
			return d.Doubtful || !slices.ContainsFunc(suspects, d.Same)
		})
		return len(lasting) == 0
	})
	if controls == nil || len(lasting) > 0 && len(healed.missed) > 0 {
		first.doubt(suspects[0], "which cannot be judged, as a later step misses its target")
	}
	if len(lasting) == 0 {
		return trial{}, false
	}
	control := x.plain
	control.heal, control.course, control.fresh, control.checks = c.heal, c.course, true, x.doc.endChecks(lasting)
	without := x.run(ctx, control, "")
	c.checks = slices.DeleteFunc(slices.Clone(control.checks), func(check endCheck) bool { return without.Err != nil || without.fails(check) })
	c.controls = controls
	found := x.run(ctx, c, "")
	if !slices.ContainsFunc(c.checks, found.fails) {
		first.doubt(lasting[0], "which no measure can state")
		return trial{}, false
	}
	return found, true
}
