package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// rememberedRelapses is how many of the latest relapses say whether a condition flaps.
const rememberedRelapses = 4

// flips tells a condition that has settled from one that flaps, and merely
// happens to be true when the run ends.
//
// A relapse is a turn from true to false. The timeline may ask for any number of
// them. But once the condition has relapsed twice by itself, it must hold for more
// than twice as long as it did then, before it counts as settled.
type flips struct {
	held bool
	// trueFrom and falseFrom are the starts of the latest stretches.
	trueFrom, falseFrom time.Duration
	// steps has the runs of each step of the timeline since trueFrom.
	steps map[string]stepRuns
	// verb is the scenario's latest step, fault or reaction.
	verb     *trace.Event
	pending  relapse
	relapses []relapse
}

type stepRuns struct {
	count int
	last  time.Duration
}

type relapse struct {
	// heldFor is the length of the stretch of true that it ended.
	heldFor  time.Duration
	provoked bool
	// ended is when the condition held again.
	ended time.Duration
}

// scenarioDid takes each event whose actor is the scenario.
func (f *flips) scenarioDid(e *trace.Event) {
	name := e.Name
	switch {
	case e.Type != trace.TypeChange:
		f.verb = e
	case f.verb != nil && f.verb.At == e.At:
		return // it is that verb's doing
	default:
		f.verb, name = nil, e.Object.String() // a test drives the cluster
	}
	if f.steps == nil {
		f.steps = map[string]stepRuns{}
	}
	// Repetitions of one instant are one run.
	if runs := f.steps[name]; !e.ByReaction() && (runs.count == 0 || runs.last != e.At) {
		f.steps[name] = stepRuns{runs.count + 1, e.At}
	}
}

func (f *flips) fell(now time.Duration, cause *trace.Event) {
	provoked := cause != nil && cause.Actor == trace.ScenarioActor && (f.verb == nil || !f.verb.ByReaction())
	for _, runs := range f.steps {
		// A step that has run again and again with no relapse is only background.
		provoked = provoked || runs.count == 1
	}
	f.falseFrom, f.pending = now, relapse{heldFor: now - f.trueFrom, provoked: provoked}
}

func (f *flips) rose(now time.Duration, blip bool) {
	// A blip is no relapse if it is short beside the truth before it.
	if f.held && (!blip || 2*(now-f.falseFrom) >= f.pending.heldFor) {
		f.pending.ended = now
		f.relapses = append(f.relapses[max(0, len(f.relapses)+1-rememberedRelapses):], f.pending)
	}
	f.held, f.trueFrom = true, now
	f.steps = nil
}

// flapping returns the latest unprovoked relapses, if there are enough to be a pattern.
func (f *flips) flapping() (count int, longest, last time.Duration) {
	if !slices.ContainsFunc(f.relapses[max(0, len(f.relapses)-2):], func(r relapse) bool { return !r.provoked }) {
		return 0, 0, 0
	}
	for _, r := range f.relapses {
		if !r.provoked {
			count, longest = count+1, max(longest, r.heldFor)
		}
		last = r.ended
	}
	return count, longest, last
}

func (f *flips) settled(end time.Duration) bool {
	count, longest, last := f.flapping()
	return count < 2 || end-last > 2*longest
}

func (f *flips) describe(end time.Duration) string {
	_, longest, last := f.flapping()
	return fmt.Sprintf("it keeps flipping: it has held for the last %s, but before it held for as long as %s and turned false again with no step to cause that",
		trace.Clock(end-last), trace.Clock(longest))
}
