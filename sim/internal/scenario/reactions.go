package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

var reactionShape = StructOf(
	Key{"when!", SomeObjectsWhere, "The objects to react to. The verb runs each time an object starts to match, with that object as `self`."},
	Key{"after", ADelay, "The time from the match until the verb runs. The default is `0s`."},
	clusterKey,
	retryKey,
	OptionalKey,
)

func (r *stepReader) readReactions(list *Node) {
	for i, n := range r.written(list, "reactions") {
		v, body, rest := r.splitVerb(n, "a reaction")
		if rest = r.settle(Without(rest, "after", "cluster"), "reactions", r.format.reaction); rest == nil {
			return
		}
		// The name beside the verb is also that of `when`, unless it follows from the object; and the other way round.
		cluster := n.Get("cluster")
		if r.cluster = nil; cluster != nil && !slices.Contains(uses(cluster), "self") {
			r.fillCluster(r.compileCluster(cluster, expr.Scope{}), nil)
		}
		when := r.Followed(rest.Get("when"))
		if r.err != nil {
			return
		}
		scope := expr.Scope{Self: when.Kind.Fields()}
		d := r.compileVerb(v, body, rest, scope)
		d.cluster, d.shared = r.compileCluster(cmp.Or(cluster, rest.Get("when").Get("cluster")), scope), true
		after := n.Get("after")
		if after == nil {
			after = &Node{Pos: n.Pos, Kind: yamldoc.Plain, Text: "0s"}
		}
		wait, err := r.params.compiler(scope).compile(after, ADelay)
		if !r.keep(err) {
			return
		}
		if fixed := r.after(wait, nil); fixed.Median > r.plan.Duration && !d.optional {
			r.Fail(after, "after: %s is longer than the run (duration is %s), so the reaction would never happen", fixed.Median, r.plan.Duration)
		}
		r.act(d, nil)
		r.plan.Reactions = append(r.plan.Reactions, Reaction{
			Pos: n.Pos, Name: fmt.Sprintf("reactions[%d]", i), Verb: v.Key.name, When: when, Optional: d.optional, Retry: r.retry(v, rest),
			After: func(self map[string]any) (chance.Delay, error) {
				run := r.later()
				delay := run.after(wait, &expr.Vars{Self: self})
				return delay, run.err
			},
			Action: func(self map[string]any) (Action, error) {
				run := r.later()
				action := run.act(d, &expr.Vars{Self: self})
				return action, run.err
			},
		})
	}
}

func (r *stepReader) after(wait *template, vars *expr.Vars) chance.Delay {
	n, err := wait.fill(vars)
	if !r.keep(err) || leftOut(n) {
		return chance.Delay{}
	}
	if n = withoutLeftOut(n, ADelay); !r.keep(ADelay.check(n, "after", final)) {
		return chance.Delay{}
	}
	return *r.Delay(n)
}
