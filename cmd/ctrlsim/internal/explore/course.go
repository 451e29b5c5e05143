package explore

import (
	"slices"
	"time"
)

// course is a change to the timeline that gives a run with faults the same story as one
// without. A controller that is late for one step meets the next in another state, and
// may rightly end in another. So the steps wait for it.
type course struct {
	pauses []pause
	// dropped has the steps of the timeline whose `when` never held.
	dropped []int
}

// pause holds the timeline up before the steps of some time.
type pause struct{ at, lasts time.Duration }

func (c course) isEmpty() bool { return len(c.pauses)+len(c.dropped) == 0 }

// pausedBy is how much later a time of the scenario comes.
func (c course) pausedBy(at time.Duration) (sum time.Duration) {
	for _, p := range c.pauses {
		if p.at <= at {
			sum += p.lasts
		}
	}
	return sum
}

// lasting reports whether the fault only slows things down, and so may stay in force through a pause.
func (f fault) lasting() bool { return f.span > 0 && f.kind != outage }

// move gives a fault its place among the paused steps.
func (c course) move(f fault) fault {
	if f.lasting() {
		f.span += c.pausedBy(f.at+f.span) - c.pausedBy(f.at)
	}
	f.at += c.pausedBy(f.at)
	return f
}

// pausesFor lets the controller get over each fault before the next step comes.
func (d *document) pausesFor(faults []fault, heal time.Duration) (pauses []pause) {
	times := slices.Compact(slices.Sorted(slices.Values(d.times)))
	for i, at := range times {
		p := pause{at: at}
		for _, f := range faults {
			switch {
			case at <= f.at || at >= d.duration:
			case f.lasting() && (i == 0 || times[i-1] <= f.at+f.span):
				p.lasts = max(p.lasts, min(heal, retriesResume))
			case i == 0 || times[i-1] <= f.at:
				p.lasts = heal
			}
		}
		if p.lasts > 0 {
			pauses = append(pauses, p)
		}
	}
	return pauses
}

// untriggered gives the steps with `when` that did not run in a trial.
func (d *document) untriggered(t trial) (steps []int) {
	for place, i := range d.places(t.candidate) {
		if i < 0 {
			continue
		}
		step := d.root.Get("timeline").Items[i]
		if step.Get("when") != nil && !disturbs(step) && !slices.Contains(t.EndState.Steps, stepName(place)) {
			steps = append(steps, i)
		}
	}
	return steps
}
