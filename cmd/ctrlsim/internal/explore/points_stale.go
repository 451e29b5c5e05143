package explore

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// usualLag is how far a stale cache is behind.
const usualLag = 5 * time.Second

// staleCaches hides a change from a cache for a while. A watch keeps its order, so
// all later changes of the kind wait too.
func (s *survey) staleCaches() (points []point) {
	for _, watch := range s.watches() {
		var seen []*change
		for _, c := range s.changes {
			if c.at >= s.watched[watch] && watch.sees(c.object) {
				seen = append(seen, c)
			}
		}
		points = slices.Concat(points, s.staleAfterOwnWrites(watch, seen), s.staleAfterOthersWrites(watch, seen))
	}
	return points
}

// watches gives the watches in the order in which they began.
func (s *survey) watches() []target {
	return slices.SortedFunc(maps.Keys(s.watched), func(a, b target) int {
		return cmp.Or(cmp.Compare(s.watched[a], s.watched[b]), strings.Compare(a.String(), b.String()), strings.Compare(a.group, b.group))
	})
}

func (t target) sees(object trace.Ref) bool {
	return t.cluster == object.Cluster && t.group == object.Group && t.kind == object.Kind
}

// staleAfterOwnWrites gives a point for each site that writes the watched kind, and one for them all.
func (s *survey) staleAfterOwnWrites(watch target, changes []*change) (points []point) {
	var own []*call
	for _, c := range changes {
		if c.by != nil && c.by.target.program == watch.program {
			own = append(own, c.by)
		}
	}
	for others, calls := range bySite(own) {
		c, t := calls[0], ordinary
		if i := slices.IndexFunc(calls, func(c *call) bool { return s.readsSoonAfter(c, watch) }); i >= 0 {
			c, t = calls[i], likely
		}
		if c.change.op != "updated" {
			t, others = t-1, 0 // what is not there, or still there, misleads the most
		}
		points = append(points, c.point(s.hiding(watch, changes, c.change), t, others))
	}
	if own = slices.DeleteFunc(own, func(c *call) bool { return c.setUp }); len(own) > 1 {
		points = append(points, point{fault: s.window(staleCache, watch, own[0].began, own[len(own)-1].at+aftermath, usualLag), tier: racy, cost: 1})
	}
	return points
}

// hiding gives the fault that keeps one of a watch's changes from its cache, and none before it.
// It leaves room on both sides, so that it still strikes once the controller is mended.
func (s *survey) hiding(watch target, changes []*change, c *change) fault {
	from := max(0, c.at-time.Millisecond).Truncate(time.Second)
	to := from + 2*time.Second - time.Millisecond
	if i := slices.Index(changes, c); i > 0 {
		// A fault that is armed at the moment of a step comes after it.
		from = max(from, min(changes[i-1].at+time.Millisecond, c.at-time.Millisecond))
	}
	return s.window(staleCache, watch, from, to, usualLag)
}

// readsSoonAfter reports whether something other than the watch wakes the writer while its cache would be behind.
func (s *survey) readsSoonAfter(c *call, watch target) bool {
	first, _ := slices.BinarySearchFunc(s.wakings, c.began, func(w waking, at time.Duration) int { return cmp.Compare(w.at, at) })
	for _, w := range s.wakings[first:] {
		if w.at > c.at+usualLag {
			break
		}
		if w.actor == c.actor && !watch.sees(w.trigger) {
			return true
		}
	}
	return false
}

// staleAfterOthersWrites gives a point for each sort of change that the program soon acts after.
func (s *survey) staleAfterOthersWrites(watch target, changes []*change) (points []point) {
	done := map[string]bool{}
	for _, c := range changes {
		sort := c.actor + " " + c.op + " " + strings.Join(c.fields, ",")
		if done[sort] || c.by != nil && c.by.target.program == watch.program {
			continue
		}
		if next := s.nextEffect(watch.program, c.at); next != nil && next.began <= c.at+usualLag {
			t := ordinary
			if c.actor == trace.ScenarioActor || c.by != nil {
				t = likely
			}
			points = append(points, next.point(s.hiding(watch, changes, c), t, 1+len(done)))
			done[sort] = true
		}
	}
	return points
}

// nextEffect gives a program's first call with an effect within the usual lag of a time, or nil.
func (s *survey) nextEffect(program string, at time.Duration) *call {
	first, _ := slices.BinarySearchFunc(s.calls, at, func(c *call, at time.Duration) int { return cmp.Compare(c.at, at) })
	for _, c := range s.calls[first:] {
		if c.at > at+usualLag {
			break
		}
		if c.target.program == program && c.hadEffect() {
			return c
		}
	}
	return nil
}
