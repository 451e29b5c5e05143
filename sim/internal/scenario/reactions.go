package scenario

import (
	"fmt"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

var reactionShape = withVerbs(
	key{"when!", structOf(slices.Concat(objectKeys, []key{whereKey})...), "The objects to react to, each time that one comes to match."},
	key{"after", aDelay, "The time from the match to the verb."},
)

func (r *reader) readReactions(list *node) {
	for i, n := range r.written(list, "reactions") {
		v, body, rest := r.splitVerb(n, "a reaction")
		if rest = r.settle(without(rest, "after"), "reactions", reactionShape); rest == nil {
			return
		}
		when := r.followed(rest.Get("when"))
		if r.err != nil {
			return
		}
		scope := expr.Scope{Self: when.Kind.Fields()}
		d := r.compileDeed(v, body, rest, scope)
		after := n.Get("after")
		if after == nil {
			after = &node{Pos: n.Pos, Kind: yamldoc.Plain, Text: "0s"}
		}
		wait, err := r.params.compiler(scope).compile(after, aDelay)
		if !r.keep(err) {
			return
		}
		if fixed := r.after(wait, nil); fixed.Median > r.plan.Duration && !d.optional {
			r.fail(after, "after: %s is longer than the run (duration is %s), so the reaction would never happen", fixed.Median, r.plan.Duration)
		}
		r.act(d, nil)
		r.plan.Reactions = append(r.plan.Reactions, Reaction{
			Pos: n.Pos, Name: fmt.Sprintf("reactions[%d]", i), When: when, Optional: d.optional,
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

func (r *reader) after(wait *template, vars *expr.Vars) chance.Delay {
	n, err := wait.fill(vars)
	if !r.keep(err) || !r.keep(aDelay.check(n, "after", final)) {
		return chance.Delay{}
	}
	return *r.delay(n)
}
