package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// The bounds of a failed check's story.
const (
	// storyReach is how far back, in events, a story looks for those about an object.
	storyReach  = 512
	storyEvents = 8
	storyValues = 12
	storyKeys   = 5
)

// story gathers why a check failed.
type story struct {
	follower *follower
	program  *expr.Program
	values   []string
	events   []*trace.Event
	// state is what the expression was judged on, and answers has the last event behind each measure's history.
	state   expr.State
	answers map[string]*trace.Event

	parts    []string
	suspects []Suspect
	// fields has those that mattered, of each update that is shown as a suspect's write.
	fields map[*trace.Event][]string
}

func (f *follower) storyOf(c *condition) *story {
	s := &story{follower: f, program: c.program}
	s.addValues(present{f}, c.monitor)
	return s
}

// addValues notes what each name in the expression stands for now.
func (s *story) addValues(state expr.State, monitor *expr.Monitor) {
	f := s.follower
	s.state = state
	culprits := slices.Compact(slices.SortedFunc(slices.Values(monitor.Culprits()), expr.CompareKeys))
	for _, name := range s.program.Names() {
		if param, ok := s.program.Param(name); ok {
			s.addValue(name, show(param, nil), "")
		} else if value, err := state.Value(name); err == nil {
			detail := ""
			if m := f.measures.Get(name); m != nil {
				detail = m.Detail(f.now)
				s.include(m.Recent())
			}
			s.addValue(name, show(value, culprits), detail)
		}
	}
}

func (s *story) addValue(name, value, detail string) {
	text := name + " = " + value
	if detail != "" {
		text += " (" + detail + ")"
	}
	if len(s.values) < storyValues && !slices.Contains(s.values, text) {
		s.values = append(s.values, text)
	}
}

func (s *story) include(events []*trace.Event) {
	s.events = slices.Concat(s.events, events)
	slices.SortStableFunc(s.events, func(a, b *trace.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	s.events = last(slices.Compact(s.events), storyEvents)
}

func (s *story) failure(name, what string) Check {
	parts := slices.DeleteFunc([]string{what, strings.Join(s.values, ", ")}, func(part string) bool { return part == "" })
	check := Check{
		Name: name, Expected: s.program.Source(),
		Message: cmp.Or(strings.Join(parts, ": "), "it is false"), AtSeconds: new(s.follower.now.Seconds()),
		Parts: s.parts, Suspects: s.suspects,
	}
	for _, e := range s.events {
		check.Events = append(check.Events, e.Describe(s.fields[e]...))
	}
	return check
}

func last(events []*trace.Event, n int) []*trace.Event { return events[max(0, len(events)-n):] }

// show words a value. Of a Table it shows the given keys, or else the first few.
func show(value any, keys []any) string {
	switch v := value.(type) {
	case expr.Growing:
		return show(time.Duration(v), nil)
	case time.Duration:
		// A bound that is missed by a nanosecond must not look as if it were met.
		if v.Round(time.Second) != v && v.Round(time.Millisecond)%time.Second == 0 {
			return v.String()
		}
		return trace.Clock(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case resource.Quantity:
		return v.String()
	case string:
		return strconv.Quote(v)
	case expr.Table:
		return showTable(v, keys)
	case nil:
		return "none"
	default:
		return fmt.Sprint(v)
	}
}

func showTable(table expr.Table, keys []any) string {
	if len(keys) == 0 {
		keys = slices.SortedFunc(table.Keys(), expr.CompareKeys)
	}
	var entries []string
	for _, key := range keys[:min(len(keys), storyKeys)] {
		if value, ok := table.Get(key); ok {
			entries = append(entries, show(key, nil)+": "+show(value, nil))
		}
	}
	if more := table.Len() - len(entries); more > 0 {
		entries = append(entries, fmt.Sprintf("%d more", more))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
