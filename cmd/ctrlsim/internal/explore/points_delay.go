package explore

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	// raceReach is the longest time between two writes of an object that are taken for a race.
	raceReach = 2 * time.Minute
	// maxRivals bounds the later writes of an object that are looked at for each.
	maxRivals = 24
	// raceMargin leaves the overtaking write room to be later than it was.
	raceMargin = 500 * time.Millisecond
)

// race is a write, and a later one of the same object by someone who need not wait for it.
type race struct {
	first *call
	rival *change
}

// overtakings delays a write until another of the same object has landed.
func (s *survey) overtakings() (points []point) {
	type kind struct {
		first site
		rival string
	}
	closest, order := map[kind]race{}, []kind(nil)
	for _, r := range s.races() {
		k := kind{r.first.site(), r.rival.actor + " " + r.rival.op}
		if by := r.rival.by; by != nil {
			k.rival = by.controller + " " + by.target.anyName().String() + " " + strings.Join(r.rival.fields, ",")
		}
		if known, ok := closest[k]; !ok {
			closest[k], order = r, append(order, k)
		} else if r.tier() < known.tier() || r.tier() == known.tier() && 2*r.gap() < known.gap() {
			closest[k] = r
		}
	}
	slices.SortStableFunc(order, func(a, b kind) int {
		return cmp.Or(cmp.Compare(closest[a].tier(), closest[b].tier()), cmp.Compare(closest[a].cost(), closest[b].cost()))
	})
	others := map[site]int{}
	for _, k := range order {
		r, t := closest[k], closest[k].tier()
		cost := r.cost() + others[k.first]
		if others[k.first]++; r.rival.by != nil {
			points, t = append(points, r.first.point(r.first.strike(overtaken, raceReach), t, cost)), t+1
		}
		// The write may also have to land after what its rival sets off.
		points = append(points, r.first.point(r.overtaking((r.gap()+raceMargin).Truncate(raceMargin)+raceMargin), t, cost))
	}
	return points
}

func (s *survey) races() (races []race) {
	earlier := map[trace.Ref][]*call{}
	for _, rival := range s.changes {
		recent := earlier[rival.object]
		for _, first := range recent {
			r := race{first, rival}
			if r.gap() <= raceReach && (rival.actor == trace.ScenarioActor || rival.by != nil && first.concurrent(rival.by)) {
				races = append(races, r)
			}
		}
		// Nobody writes an object before it has been created.
		if rival.by != nil && rival.op != "created" {
			earlier[rival.object] = append(recent[max(0, len(recent)+1-maxRivals):], rival.by)
		}
	}
	return races
}

func (r race) gap() time.Duration { return r.rival.at - r.first.at }

// overtaking makes the first write arrive later. A call arrives after half its latency.
func (r race) overtaking(later time.Duration) fault {
	f := r.first.strike(slowCall, 2*later)
	if f.rival = "the scenario's write of it"; r.rival.by != nil {
		f.rival = "a later write of it"
	}
	return f
}

func (r race) overlaps() bool {
	return slices.ContainsFunc(r.first.change.fields, func(field string) bool {
		return field != "metadata.generation" && slices.Contains(r.rival.fields, field)
	})
}

// answers reports whether the rival comes from a reconcile that the first write seems to have
// woken. It would then wait for the first, however late that is.
func (r race) answers() bool {
	const watchLag = 50 * time.Millisecond
	by := r.rival.by
	return by != nil && by.reconcile != 0 && by.woken > r.first.at && by.woken < r.first.at+watchLag
}

// tier puts first the writes that need not state a resourceVersion, and so can undo their rival.
func (r race) tier() tier {
	switch blind := r.first.target.operation != "update"; {
	case r.answers():
		return ordinary
	case blind && r.overlaps():
		return racy
	case blind || r.overlaps():
		return likely
	default:
		return ordinary
	}
}

// cost favours a short gap, and a write that no reconcile waits for: its process goes on as if it had landed.
func (r race) cost() int {
	cost := bits.Len64(uint64(r.gap() / (2 * time.Second)))
	if r.first.reconcile != 0 {
		cost += 6
	}
	if !r.overlaps() {
		cost += 6
	}
	return cost
}

// slowWrites slows all writes at once, and then all of each sort.
func (s *survey) slowWrites() (points []point) {
	var order []target
	groups := map[target][]*call{}
	for _, c := range s.calls {
		if c.setUp || !c.hadEffect() || c.target.service != "" {
			continue
		}
		for _, t := range []target{{cluster: c.target.cluster, operation: "write"}, c.target.anyName()} {
			if groups[t] = append(groups[t], c); len(groups[t]) == 1 {
				order = append(order, t)
			}
		}
	}
	for _, t := range order {
		calls := groups[t]
		slow := func(delay time.Duration) fault {
			return s.window(slowWrites, t, calls[0].began, calls[len(calls)-1].at+aftermath, delay)
		}
		if t.kind == "" {
			points = append(points, point{fault: slow(4 * time.Second), tier: racy, cost: 1}, point{fault: slow(500 * time.Millisecond), tier: likely})
		} else if len(calls) > 1 {
			points = append(points, point{fault: slow(usualDelays[slowCall]), tier: likely, cost: 3})
		}
	}
	return points
}

// aftermath keeps a lasting fault in force for the calls that it has itself put off.
const aftermath = 2 * time.Minute
