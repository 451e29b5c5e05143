package measure

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// recentEvents is how many of the events that changed a measure are kept for stories.
const recentEvents = 5

// Measure is a number that changes over a run, or with `by` a map of numbers.
type Measure struct {
	Name string
	expr.Measure

	set     *Set
	version int64
	recent  trace.Recent
	watched bool

	total amount
	// format is how the quantities of a sum were written.
	format  resource.Format
	table   *table
	history *history
	// wait, if set, holds the value in place of total.
	wait *wait
	// outcome, if set, does too.
	outcome *outcome
}

func (s *Set) add(name string, about expr.Measure) *Measure {
	m := &Measure{Name: name, Measure: about, set: s, recent: trace.NewRecent(recentEvents), format: resource.DecimalSI}
	if about.Keyed {
		m.table = newTable(m)
	}
	s.all = append(s.all, m)
	s.byName[name] = m
	return m
}

// Watch says that a condition follows the measure, so it must always be up to date.
func (m *Measure) Watch() { m.watched = true }

// Version rises with each change that an event or a reading makes.
func (m *Measure) Version() int64 { return m.version }

// Recent returns the last few events that changed the measure.
func (m *Measure) Recent() []*trace.Event { return m.recent.Events() }

// Value returns the measure as an expr.State gives it.
func (m *Measure) Value(now time.Duration) any {
	switch {
	case m.outcome != nil:
		return m.outcome.value
	case m.wait != nil:
		return m.wait.value(now)
	case m.table != nil:
		return m.table
	default:
		return m.typed(m.total)
	}
}

// Number returns the measure for a result: the total over all keys, and a duration in seconds.
func (m *Measure) Number() float64 {
	switch {
	case m.wait != nil:
		return m.wait.longest(m.set.now).Seconds()
	case m.Type == expr.Duration:
		return time.Duration(m.total.whole).Seconds()
	default:
		return m.total.float()
	}
}

func (m *Measure) typed(a amount) any {
	switch {
	case m.Type == expr.Duration:
		return time.Duration(a.whole)
	case m.Type == expr.Quantity:
		return expr.QuantityOf(a.rat(), m.format)
	case m.Type == expr.Double || a.exact != nil:
		return a.float()
	default:
		return a.whole
	}
}

// share is what one object or event adds to a measure. The zero value is nothing.
type share struct {
	counts bool
	key    any
	amount amount
}

var once = share{counts: true, amount: amount{whole: 1}}

// replace swaps one share for another, as one change. The event is nil for a reading on a timer.
func (m *Measure) replace(e *trace.Event, old, next share) {
	if old.counts == next.counts && old.key == next.key && old.amount.cmp(next.amount) == 0 {
		return
	}
	before := m.total
	m.total = m.total.minus(old.amount).plus(next.amount)
	switch {
	case m.table == nil:
		m.history.record(e, nil, before, m.total)
	case old.counts && next.counts && old.key == next.key:
		m.table.adjust(e, next.key, 0, next.amount.minus(old.amount))
	default:
		if old.counts {
			m.table.adjust(e, old.key, -1, amount{}.minus(old.amount))
		}
		if next.counts {
			m.table.adjust(e, next.key, 1, next.amount)
		}
	}
	m.changed(e)
}

func (m *Measure) changed(e *trace.Event) {
	m.version++
	m.set.version++
	if e != nil {
		m.recent.Add(e)
	}
	m.sample()
}

func (m *Measure) begin() {
	m.history.begin()
	m.sample()
}

func (m *Measure) sample() {
	if s := m.set; s.begun && s.sources.Emit != nil {
		s.sources.Emit(&trace.Event{Seq: s.seq, At: s.now, Type: trace.TypeSample, Name: m.Name, Value: m.Number()})
	}
}
