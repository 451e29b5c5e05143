package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// verb is one of the things that a step or a reaction can do.
type verb struct {
	key
	read func(r *reader, n *node) Action
}

var verbs = []verb{applyVerb, patchVerb, deleteVerb, setVerb, restartVerb, faultVerb}

var optionalKey = key{"optional", aBool, "It may have no effect without failing the run."}

// withVerbs gives the shape of a step or a reaction.
func withVerbs(keys ...key) *shape {
	keys = append(keys, optionalKey)
	for _, v := range verbs {
		keys = append(keys, v.key)
	}
	return structOf(keys...)
}

// deed is the verb of a step or a reaction, compiled.
type deed struct {
	verb
	body     *template
	optional bool
}

// splitVerb parts a step or a reaction into its verb, that verb's value, and the other keys.
func (r *reader) splitVerb(n *node, what string) (found verb, body, rest *node) {
	var all []string
	for _, v := range verbs {
		all = append(all, v.name)
	}
	for _, e := range n.Entries {
		i := slices.Index(all, e.Key.Text)
		switch {
		case i < 0:
		case body != nil:
			r.fail(e.Key, "%s has one verb, and this has both %s and %s", what, found.name, e.Key.Text)
		default:
			found, body = verbs[i], e.Value
		}
	}
	if body == nil {
		r.fail(n, "%s needs a verb: one of %s", what, strings.Join(all, ", "))
	}
	return found, body, without(n, all...)
}

// settle fills in and checks a part of the file that may use only params. It
// gives nil after an error.
func (r *reader) settle(n *node, name string, s *shape) *node {
	if n == nil || r.err != nil {
		return nil
	}
	n, err := r.params.expand(n, s)
	if !r.keep(err) || !r.keep(s.check(n, name, final)) {
		return nil
	}
	return n
}

// compileDeed compiles a verb's value. Rest has the settled keys beside the verb.
func (r *reader) compileDeed(v verb, body, rest *node, scope expr.Scope) deed {
	d := deed{verb: v, optional: flag(rest.Get("optional"))}
	if inner := body.Get("optional"); inner != nil {
		d.optional = flag(r.settle(inner, "optional", aBool)) || d.optional
		body = without(body, "optional")
	}
	var err error
	d.body, err = r.params.compiler(scope).compile(body, v.shape)
	r.keep(err)
	return d
}

// act gives the verb for vars. With nil it checks what does not need them.
func (r *reader) act(d deed, vars *expr.Vars) Action {
	n, err := d.body.fill(vars)
	if !r.keep(err) || !r.keep(d.shape.check(n, d.name, final)) || !known(n) {
		return nil
	}
	if r.running && !r.keep(r.budget.play(n.Pos, r.extent(d, n).values)) {
		return nil
	}
	r.optional = d.optional
	return d.read(r, n)
}

// later gives a reader for one use during the run.
func (r *reader) later() *reader {
	return &reader{in: r.in, plan: r.plan, params: r.params, files: r.files, budget: r.budget, running: true}
}
