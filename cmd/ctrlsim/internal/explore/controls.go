package explore

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// control makes a run without added faults once, however many ask for it.
func (x *explorer) control(ctx context.Context, c candidate) trial {
	key := fmt.Sprint(c.seed, c.heal, c.putOff, c.course)
	x.oracle.mutex.Lock()
	if x.oracle.controls[key] == nil {
		x.oracle.controls[key] = sync.OnceValue(func() trial { return x.run(ctx, c, "") })
	}
	run := x.oracle.controls[key]
	x.oracle.mutex.Unlock()
	return run()
}

// controls gives the end states of runs that go like a candidate, but with fresh caches and
// no added fault. They differ in all that must not matter: the seed, the order of calls,
// the time of day and the length. There are none if the scenario cannot take that course,
// and no more once they are enough.
func (x *explorer) controls(ctx context.Context, like candidate, enough func([]*endstate.State) bool) (states []*endstate.State) {
	others := []struct {
		heal, later, uneven time.Duration
	}{
		{heal: like.heal},
		{heal: like.heal / 2, later: 7 * time.Second, uneven: unevenDelays[0]},
		{heal: like.heal * 5 / 4, later: 13 * time.Second, uneven: unevenDelays[1]},
		{heal: like.heal, later: 29 * time.Second, uneven: unevenDelays[1]},
	}
	for i, other := range others {
		c := x.plain
		c.seed, c.heal, c.later, c.fresh, c.course = c.seed-int64(i), other.heal, other.later, true, like.course
		if other.uneven > 0 && len(x.oracle.survey.calls) > 0 {
			c.faults = []fault{x.oracle.survey.uneven(unevenCalls, other.uneven)}
		}
		if t := x.control(ctx, c); t.EndState != nil && len(t.missed) == 0 {
			if states = append(states, t.EndState); enough(states) {
				break
			}
		} else if i == 0 {
			return nil
		}
	}
	return states
}

// withControls applies what sets a control apart from other runs.
func (d *document) withControls(root *yamldoc.Node, c candidate) *yamldoc.Node {
	if c.later > 0 {
		root = with(root, "start", text(d.start.Add(c.later).Format(time.RFC3339Nano)))
	}
	if !c.fresh {
		return root
	}
	return inVariant(withFreshCaches(root), withFreshCaches)
}

// withFreshCaches takes the lag from the watches of each cluster, unless an expression gives its settings.
func withFreshCaches(n *yamldoc.Node) *yamldoc.Node {
	fresh := func(cluster *yamldoc.Node) *yamldoc.Node {
		if cluster != nil && cluster.Kind != yamldoc.Map {
			return cluster
		}
		return with(cluster, "watchLag", plain("0s"))
	}
	for _, e := range without(n.Get("clusters")).Entries {
		n = edit(n, fresh, "clusters", e.Key.Text)
	}
	return with(n, "cluster", fresh(n.Get("cluster")))
}
