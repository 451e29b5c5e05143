package judge

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const convergedName = "converged"

// converged follows the condition that must become true and stay true.
type converged struct {
	*condition
	spec *scenario.Converged

	judged, holds, everHeld bool
	// falseFrom is the start of the present stretch of false.
	falseFrom time.Duration
	// since is the end of the last stretch of false that counts, and lasted its length.
	since, lasted time.Duration
	flips         flips
	// fall last made it false. Rise ended the last stretch of false that counts, and
	// beforeRise has what led to that, if a check asks when it was.
	fall, rise *trace.Event
	beforeRise []*trace.Event
}

func (j *Judge) addConverged(scope expr.Scope) error {
	if j.plan.Converged == nil {
		return nil
	}
	followed, err := j.follow(j.plan.Converged.When, scope)
	if err != nil {
		return err
	}
	c := &converged{condition: followed, spec: j.plan.Converged}
	c.onVerdict = func(holds bool, cause *trace.Event) bool {
		if !c.judged || holds != c.holds {
			c.flip(holds, j.now, cause)
			if holds && c.rise == cause && (j.told[expr.Convergence] != nil || j.told[expr.Recovery] != nil) {
				c.beforeRise = j.leadingTo(cause)
			}
			j.announce(convergedName, holds)
		}
		return true
	}
	j.converged = c
	return nil
}

func (c *converged) flip(holds bool, now time.Duration, cause *trace.Event) {
	switch {
	case !c.judged:
	case !holds:
		c.falseFrom, c.fall = now, cause
		c.flips.fell(now, cause)
	case !c.inBlip(now):
		c.since, c.lasted, c.rise = now, now-c.falseFrom, cause
	}
	if holds {
		c.flips.rose(now, c.inBlip(now))
	}
	c.judged, c.holds, c.everHeld = true, holds, c.everHeld || holds
}

// inBlip reports whether the stretch of false up to now is too short to count.
// The wait for the first truth is never a blip.
func (c *converged) inBlip(now time.Duration) bool {
	return c.everHeld && c.spec.IgnoreBlips > 0 && now-c.falseFrom <= c.spec.IgnoreBlips
}

// outcome gives nil if the run did not converge.
func (c *converged) outcome(end time.Duration) (convergence, recovery *time.Duration) {
	if !c.holds || !c.flips.settled(end) {
		return nil, nil
	}
	if from := c.spec.RecoveryFrom; from != nil {
		return new(c.since), new(max(0, c.since-*from))
	}
	return new(c.since), new(c.lasted)
}

func (j *Judge) convergedCheck(passed bool) Check {
	c := j.converged
	if passed {
		return Check{Name: convergedName, Passed: true}
	}
	s := j.storyOf(c.condition)
	failed := last(j.measures.Get(measure.Errors).Recent(), 2)
	s.include(failed)
	what := "it never held"
	if c.holds {
		what = c.flips.describe(j.now)
	} else if s.blame(); c.everHeld {
		what = "it has been false since " + trace.Clock(c.falseFrom)
	}
	if len(s.suspects) == 0 {
		s.blameEvent(c.fall, "was the last to turn the check false", j.subjectsOf(c.condition)...)
	}
	s.blameErrors(failed)
	return s.failure(convergedName, what)
}

// tellRise adds to a story how the run came to converge.
func (c *converged) tellRise(s *story) {
	s.include(c.beforeRise)
	s.blameEvent(c.rise, "was the last to turn `converged` true", s.follower.subjectsOf(c.condition)...)
}
