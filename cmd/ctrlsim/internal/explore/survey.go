package explore

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// maxPointsPerSite bounds the memory that a controller in a hot loop costs. No
// budget gets through this many.
const maxPointsPerSite = 2000

// survey is what a run without added faults shows of the places to put them.
type survey struct {
	trial    trial
	duration time.Duration
	// points are the calls, in order.
	points []point
	// sites holds the same calls, apart by what they are for.
	sites [][]point
	// watched has a target for each kind that the controller watches.
	watched []target
}

// point is one call.
type point struct {
	target target
	// before counts the earlier calls of its target, and self this one.
	before, self tally
	at           time.Duration
	// index is its place in survey.points.
	index int
}

// tally counts calls by how far they came. A fault strikes, and its `skip`
// counts, only those on which it can have its effect.
type tally struct{ sent, arrived, succeeded int }

func (t tally) and(c *trace.Call) tally {
	t.sent++
	if c.Status != 0 {
		t.arrived++
	}
	if c.Status != 0 && c.Status < http.StatusBadRequest {
		t.succeeded++
	}
	return t
}

func (t tally) openTo(kind faultKind) int {
	switch kind {
	case slowCall:
		return t.sent
	case crashAfter, lostReply:
		return t.succeeded
	default:
		return t.arrived
	}
}

// faultKinds gives what can strike the call.
func (p point) faultKinds() []faultKind {
	return slices.DeleteFunc(p.target.faultKinds(), func(t faultKind) bool { return p.self.openTo(t) == 0 })
}

// strike gives the fault that hits this call and no other.
func (p point) strike(t faultKind, delay time.Duration) fault {
	return fault{kind: t, target: p.target, skip: p.before.openTo(t), times: 1, delay: delay}
}

// site stands for a place in the controller's code. Calls from one place are
// much alike, so a search tries one from each before a second from any.
type site struct {
	controller       string
	target, previous target
	status           int
	// changed names the fields that the reconcile last changed.
	changed string
}

func (x *explorer) survey(ctx context.Context, plain candidate) (*survey, error) {
	path := filepath.Join(x.Scratch, "survey.jsonl")
	t := x.run(ctx, plain, path)
	if t.Err != nil {
		return nil, t.Err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	s := &survey{trial: t}
	return s, s.read(f)
}

func (s *survey) read(r io.Reader) error {
	counts, sites := map[target]tally{}, map[site]int{}
	previous, changed := map[int64]target{}, map[int64]string{}
	for e, err := range trace.Read(r) {
		switch {
		case err != nil:
			return err
		case e.Run != nil:
			s.duration = e.Run.Duration
		case e.Type == trace.TypeReconcileEnd:
			delete(previous, e.Reconcile)
			delete(changed, e.Reconcile)
		case e.Change != nil && e.Reconcile != 0:
			changed[e.Reconcile] = shape(e.Change.Diff, 2)
		case e.Call != nil && e.At < s.duration && disturbable(e):
			t := target{e.Call.Service, e.Call.Operation, e.Object.Group, e.Object.Kind, e.Call.Subresource}
			if t.service == "" && t.operation == "watch" {
				if !slices.Contains(s.watched, t) {
					s.watched = append(s.watched, t)
				}
				continue
			}
			key := site{e.Controller, t, previous[e.Reconcile], e.Call.Status, changed[e.Reconcile]}
			i, ok := sites[key]
			if !ok {
				i, sites[key], s.sites = len(s.sites), len(s.sites), append(s.sites, nil)
			}
			if len(s.sites[i]) < maxPointsPerSite {
				p := point{t, counts[t], tally{}.and(e.Call), e.Call.Began, len(s.points)}
				s.sites[i], s.points = append(s.sites[i], p), append(s.points, p)
			}
			if counts[t] = counts[t].and(e.Call); e.Reconcile != 0 {
				previous[e.Reconcile] = t
			}
		}
	}
	return nil
}

// disturbable leaves out discovery, Events, which may be lost anyway, and
// Leases, whose loss is a restart.
func disturbable(e *trace.Event) bool {
	if e.Call.Service != "" {
		return true
	}
	return !e.Object.GroupKind().Empty() && !e.Object.Bookkeeping()
}

// shape names the fields of a merge patch down to a depth, and marks those that it removes.
func shape(patch map[string]any, depth int) string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		b.WriteString(name)
		if inner, ok := patch[name].(map[string]any); ok && depth > 1 && name != "data" {
			b.WriteString("{" + shape(inner, depth-1) + "}")
		} else if patch[name] == nil {
			b.WriteString("-")
		}
		b.WriteString(",")
	}
	return b.String()
}

// singles gives every fault that is worth trying alone, the most promising first.
func (s *survey) singles() []fault {
	type ranked struct {
		fault
		rank int
	}
	var all []ranked
	for _, t := range s.watched {
		all = append(all, ranked{fault{kind: staleCache, target: t, span: s.duration, delay: 5 * time.Second}, 2})
	}
	for _, points := range s.sites {
		for round, p := range scatter(points) {
			for order, kind := range p.faultKinds() {
				if !p.target.writes() {
					order += 3
				}
				all = append(all, ranked{p.strike(kind, usualDelays[kind]), (round + 1) * (order + 1)})
			}
		}
		if p := points[0]; p.target.writes() {
			all = append(all, ranked{s.outage(p, 2*time.Minute), 4})
			for _, t := range s.watched {
				if t.group == p.target.group && t.kind == p.target.kind {
					all = append(all, ranked{fault{kind: droppedWatch, target: t, at: p.at.Truncate(time.Millisecond)}, 5})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	var faults []fault
	seen := map[fault]bool{}
	for _, r := range all {
		if !seen[r.fault] {
			seen[r.fault], faults = true, append(faults, r.fault)
		}
	}
	return faults
}

// outage fails the calls of a point's target from that point on, for longer than quick retries last.
func (s *survey) outage(p point, span time.Duration) fault {
	at := p.at.Truncate(time.Millisecond)
	return fault{kind: outage, target: p.target, at: at, span: min(span, s.duration-at)}
}

// usualDelays are long enough for other things to happen meanwhile.
var usualDelays = map[faultKind]time.Duration{crashAfter: 10 * time.Second, slowCall: 20 * time.Second}

// scatter orders points so that any first few are spread over all of them:
// the first, the last, the middle, the quarters, and so on.
func scatter(points []point) []point {
	if len(points) <= 2 {
		return points
	}
	out := []point{points[0], points[len(points)-1]}
	for gaps := [][2]int{{0, len(points) - 1}}; len(gaps) > 0; gaps = gaps[1:] {
		if low, high := gaps[0][0], gaps[0][1]; high-low > 1 {
			middle := (low + high) / 2
			out, gaps = append(out, points[middle]), append(gaps, [2]int{low, middle}, [2]int{middle, high})
		}
	}
	return out
}
