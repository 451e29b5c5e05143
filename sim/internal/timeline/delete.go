package timeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline/kubectl"
)

var deleteVerb = &verb{idempotent: true, Verb: scenario.Verb{
	Key: scenario.NewKey("delete", scenario.SomeTargets.With(
		scenario.NewKey("propagation", scenario.OneOf("propagation", "Background", "Foreground", "Orphan", "background", "foreground", "orphan"),
			"The propagation policy, which decides what happens to dependents. The default is `Background`."),
		scenario.OptionalKey,
	), "Deletes the selected objects."),
	Writes: true,
	Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action {
		// The API spells these with a capital, and kubectl's --cascade without.
		propagation := cmp.Or(scenario.Text(n.Get("propagation")), "Background")
		return &Delete{Target: r.Target(n, nil), Propagation: strings.ToUpper(propagation[:1]) + propagation[1:]}
	},
}}

// Delete deletes each target.
type Delete struct {
	Target      scenario.Objects
	Propagation string
}

func (d *Delete) do(e *attempt) error {
	e.announce("delete %s", kubectl.Describe(d.Target))
	body := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"DeleteOptions","propagationPolicy":%q}`, d.Propagation)
	return e.kubectl[d.Target.Cluster].Each(e.pos, d.Target, "delete", "", body)
}
