package explore

import (
	"context"
	"slices"
	"time"
)

// try judges a candidate by the scenario's checks, and then by its end state. The second may
// take many runs, and so has a context of its own.
func (x *explorer) try(ctx, overtime context.Context, c candidate) trial {
	t := x.tryChecks(ctx, c)
	if t.symptom == "" && !t.cut && len(c.faults) > 0 && t.EndState != nil {
		t = x.judgeEndState(overtime, t)
	}
	return t
}

// tryChecks runs a candidate for the scenario's own duration, which is enough for
// nearly all, and gives only a failing one the time to heal.
func (x *explorer) tryChecks(ctx context.Context, c candidate) trial {
	t := x.run(ctx, c, "")
	if t.endsDisturbed(x.doc.duration) && t.symptom == "" && x.Heal > 0 {
		c.heal = min(x.Heal, retriesResume)
		if longer := x.run(ctx, c, ""); longer.cut || slices.Contains(longer.symptoms, "failing") {
			t = longer
		}
	}
	if t.symptom == "" || t.cut || x.Heal == 0 || x.doc.asWritten(c) {
		return t
	}
	c.heal = x.Heal
	t = x.awaitTargets(ctx, x.run(ctx, c, ""))
	for _, name := range t.symptoms {
		if x.isOutgrown(name) {
			t.excuse(x.doc, name)
		}
	}
	return t
}

func (x *explorer) isOutgrown(check string) bool {
	return x.doc.isLasting(check) && slices.Contains(x.outgrown(), check)
}

// retriesResume is time enough for a controller that has backed off during an outage to try again.
const retriesResume = 10 * time.Minute

func (t *trial) excuse(d *document, checks ...string) {
	if t.excused = append(t.excused, checks...); t.Err == nil {
		t.judge(d)
	}
}

// endsDisturbed reports whether reconciles have failed in a run that ends with an
// added fault in force. Only a longer run shows whether they stop failing.
func (t trial) endsDisturbed(end time.Duration) bool {
	return t.Result != nil && t.Result.Metrics["errors"] > 0 &&
		slices.ContainsFunc(t.faults, func(f fault) bool { return f.span > 0 && f.at+f.span >= end })
}

// awaitTargets tells a controller that was late for a step from one that has
// lost the step's target, by putting the step off until the faults are over.
func (x *explorer) awaitTargets(ctx context.Context, t trial) trial {
	// Putting steps off must not hide an invariant that has been broken.
	for len(t.missed) > 0 && !slices.ContainsFunc(t.symptoms, x.doc.isInvariant) {
		step := t.missed[0]
		if slices.ContainsFunc(t.putOff, func(earlier int) bool { return x.doc.follows(earlier, step) }) {
			break
		}
		later := t.candidate
		later.putOff = append(slices.Clone(later.putOff), step)
		control := later
		control.faults = nil
		if slices.ContainsFunc(x.run(ctx, control, "").symptoms, func(name string) bool { return !x.isOutgrown(name) }) {
			// The scenario needs the step at its time. All its other checks still count.
			t.excuse(x.doc, stepName(step))
			continue
		}
		excused := t.excused
		t = x.run(ctx, later, "")
		t.excuse(x.doc, excused...)
	}
	t.cut = t.cut || ctx.Err() != nil
	return t
}
