package judge

import (
	"errors"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// condition is an expression that is followed through the run.
type condition struct {
	program  *expr.Program
	monitor  *expr.Monitor
	measures []*measure.Measure
	// onVerdict takes each verdict and the event that led to it, which is nil
	// for time alone. It reports whether the condition is still of interest.
	onVerdict func(holds bool, cause *trace.Event) bool
	retired   bool
	// version is the sum of the measures' versions at the last verdict.
	version int64
	// alarm is when time alone may change the verdict, or zero.
	alarm time.Duration
}

func (j *Judge) follow(e scenario.Expr, scope expr.Scope) (*condition, error) {
	program, err := expr.CompileCondition(e.Pos, e.Source, scope)
	if err != nil {
		return nil, err
	}
	c := &condition{program: program, monitor: program.Monitor(present{j}), measures: j.measuresOf(program), version: -1}
	for _, m := range c.measures {
		m.Watch()
	}
	j.conditions = append(j.conditions, c)
	return c, nil
}

func (j *Judge) measuresOf(program *expr.Program) []*measure.Measure {
	var measures []*measure.Measure
	for _, name := range program.Names() {
		if m := j.measures.Get(name); m != nil {
			measures = append(measures, m)
		}
	}
	return measures
}

// catchUp moves the time on to now, and stops at each moment on the way at
// which a condition may flip.
func (j *Judge) catchUp(now time.Duration) error {
	for j.alarm > 0 && j.alarm <= now {
		j.now = j.alarm
		if err := j.judgeAll(nil); err != nil {
			return err
		}
	}
	j.now = max(j.now, now)
	return nil
}

func (j *Judge) judgeChanged(cause *trace.Event) error {
	if !j.begun || j.judged == j.measures.Version() {
		return nil
	}
	return j.judgeAll(cause)
}

// judgeAll judges each condition whose measures have changed or whose alarm has come.
func (j *Judge) judgeAll(cause *trace.Event) error {
	j.judged, j.alarm = j.measures.Version(), 0
	for _, c := range j.conditions {
		if c.retired {
			continue
		}
		var version int64
		for _, m := range c.measures {
			version += m.Version()
		}
		if version != c.version || c.alarm > 0 && c.alarm <= j.now {
			c.version = version
			if err := c.judge(j.now, cause); err != nil {
				return err
			}
		}
		if !c.retired {
			j.alarm = earlier(j.alarm, c.alarm)
		}
	}
	return nil
}

func (c *condition) judge(now time.Duration, cause *trace.Event) error {
	holds, steady, err := c.monitor.Holds()
	if err != nil {
		return err
	}
	c.alarm = 0
	if steady > 0 && now+steady > now {
		c.alarm = now + steady
	}
	for _, m := range c.measures {
		if from, ok := m.GrowsFrom(now); ok {
			c.alarm = earlier(c.alarm, from)
		}
	}
	c.retired = !c.onVerdict(holds, cause)
	return nil
}

// earlier returns the earlier of two alarms, of which zero is none.
func earlier(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// present is the expr.World of a run that is under way.
type present struct{ *Judge }

func (p present) Value(name string) (any, error) {
	if name == expr.Now {
		return expr.Growing(p.now), nil
	}
	return p.measures.Get(name).Value(p.now), nil
}

func (present) History(expr.HistoryUse, any) (any, error) {
	return nil, errors.New("there is no history before the run has ended")
}
