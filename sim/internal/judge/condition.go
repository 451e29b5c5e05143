package judge

import (
	"errors"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// follower follows the conditions of a run, and keeps its time.
type follower struct {
	measures   *measure.Set
	conditions []*condition
	now        time.Duration
	// judged is the measures' version at which the conditions were last judged.
	judged int64
	// alarm is the earliest moment at which time alone may flip a condition, or zero.
	alarm time.Duration
	begun bool

	// The rest serves the stories of failures.
	specs  []scenario.Measure
	params map[string]any
	recent trace.Recent
	ledger *ledger
	// told has what to add to a story for each name that stands for something in the past.
	told map[string]func(*story)
}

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

func (f *follower) follow(e scenario.Expr, scope expr.Scope) (*condition, error) {
	program, err := expr.CompileCondition(e.Pos, e.Source, scope)
	if err != nil {
		return nil, err
	}
	c := &condition{program: program, monitor: program.Monitor(present{f}), measures: f.measuresOf(program), version: -1}
	for _, m := range c.measures {
		m.Watch()
	}
	f.conditions = append(f.conditions, c)
	return c, nil
}

func (f *follower) measuresOf(program *expr.Program) []*measure.Measure {
	var measures []*measure.Measure
	for _, name := range program.Names() {
		if m := f.measures.Get(name); m != nil {
			measures = append(measures, m)
		}
	}
	return measures
}

// catchUp moves the time on to now, and stops at each moment on the way at
// which a condition may flip.
func (f *follower) catchUp(now time.Duration) error {
	for f.alarm > 0 && f.alarm <= now {
		f.now = f.alarm
		if err := f.judgeAll(nil); err != nil {
			return err
		}
	}
	f.now = max(f.now, now)
	return nil
}

func (f *follower) judgeChanged(cause *trace.Event) error {
	if !f.begun || f.judged == f.measures.Version() {
		return nil
	}
	return f.judgeAll(cause)
}

// judgeAll judges each condition whose measures have changed or whose alarm has come.
func (f *follower) judgeAll(cause *trace.Event) error {
	f.judged, f.alarm = f.measures.Version(), 0
	for _, c := range f.conditions {
		if c.retired {
			continue
		}
		var version int64
		for _, m := range c.measures {
			version += m.Version()
		}
		if version != c.version || c.alarm > 0 && c.alarm <= f.now {
			c.version = version
			if err := c.judge(f.now, cause); err != nil {
				return err
			}
		}
		if !c.retired {
			f.alarm = earlier(f.alarm, c.alarm)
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

// present is the expr.State of a run that is under way.
type present struct{ *follower }

func (p present) Value(name string) (any, error) {
	if name == expr.Now {
		return expr.Growing(p.now), nil
	}
	value := p.measures.Get(name).Value(p.now)
	if absent, ok := value.(expr.Absent); ok {
		return nil, absent
	}
	return value, nil
}

func (present) History(expr.HistoryUse, any) (any, error) {
	return nil, errors.New("there is no history before the run has ended")
}
