package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// Verb is one of the things that a step or a reaction can do.
type Verb struct {
	Key Key
	// Read is given a value that fits the key's shape, in which parts may be pending.
	Read func(r *Reader, n *Node) Action
	// PerObject says that the value is sent once for each object that it chooses.
	PerObject bool
	// Writes says that it sends requests to a cluster, which may refuse them.
	Writes bool
}

// OptionalKey may stand beside a verb, and in a verb's own map.
var OptionalKey = Key{"optional", ABool, "Lets the step or reaction have no effect without failing the run. The default is `false`."}

// compiledVerb is the verb of one step or reaction.
type compiledVerb struct {
	Verb
	body *template
	// cluster is the name beside the verb, or nil. In a reaction it is shared with `when`.
	cluster  *template
	shared   bool
	optional bool
	// served is the kinds that a chart finds, by cluster. Without an entry it finds all of the plan's.
	served map[string]*catalog.Catalog
}

// fixed reports whether the verb is the same for every `i` and `self`.
func (d compiledVerb) fixed() bool {
	return d.body.fixed != nil && (d.cluster == nil || d.cluster.fixed != nil)
}

// splitVerb parts a step or a reaction into its verb, that verb's value, and the other keys.
func (r *stepReader) splitVerb(n *Node, what string) (found Verb, body, rest *Node) {
	var all []string
	for _, v := range r.format.Verbs {
		all = append(all, v.Key.name)
	}
	for _, e := range n.Entries {
		i := slices.Index(all, e.Key.Text)
		switch {
		case i < 0:
		case body != nil:
			r.Fail(e.Key, "%s has one verb, and this has both %s and %s", what, found.Key.name, e.Key.Text)
		default:
			found, body = r.format.Verbs[i], e.Value
		}
	}
	if body == nil {
		r.Fail(n, "%s needs a verb: one of %s", what, strings.Join(all, ", "))
	}
	return found, body, Without(n, all...)
}

// settle fills in and checks a part of the file that may use only params. It
// gives nil after an error.
func (r *Reader) settle(n *Node, name string, s *Shape) *Node {
	if n == nil || r.err != nil {
		return nil
	}
	n, err := r.params.expand(n, s)
	if !r.keep(err) || leftOut(n) {
		return nil
	}
	if n = withoutLeftOut(n, s); !r.keep(s.check(n, name, final)) {
		return nil
	}
	return n
}

// compileVerb compiles a verb's value. Rest has the settled keys beside the verb.
func (r *stepReader) compileVerb(v Verb, body, rest *Node, scope expr.Scope) compiledVerb {
	d := compiledVerb{Verb: v, optional: Flag(rest.Get("optional"))}
	if inner := body.Get("optional"); inner != nil {
		d.optional = Flag(r.settle(inner, "optional", ABool)) || d.optional
		body = Without(body, "optional")
	}
	var err error
	d.body, err = r.params.compiler(scope).compile(body, v.Key.shape)
	r.keep(err)
	return d
}

// act gives the verb for vars. With nil it checks what does not need them.
func (r *stepReader) act(d compiledVerb, vars *expr.Vars) Action {
	n := r.fill(d, vars)
	if !Known(n) {
		return nil
	}
	r.served = d.served[r.Cluster(nil)]
	r.choseCluster = false
	if r.running && !r.keep(r.budget.play(n.Pos, r.extent(d, n).values)) {
		return nil
	}
	r.optional = d.optional
	action := d.Read(&r.Reader, n)
	if r.cluster != nil && !r.choseCluster && !d.shared && !Pending(n) {
		r.Fail(r.cluster, "this %s is not about a cluster, so it takes no `cluster`", d.Key.name)
	}
	return action
}

// fill gives the verb's checked value for vars, or nil after an error.
func (r *stepReader) fill(d compiledVerb, vars *expr.Vars) *Node {
	r.fillCluster(d.cluster, vars)
	n, err := d.body.fill(vars)
	if !r.keep(err) {
		return nil
	}
	if n = withoutLeftOut(n, d.Key.shape); !r.keep(d.Key.shape.check(n, d.Key.name, final)) {
		return nil
	}
	return n
}

// later gives a reader for one use during the run.
func (r *stepReader) later() *stepReader {
	return &stepReader{Reader{format: r.format, in: r.in, plan: r.plan, params: r.params, files: r.files, running: true}, r.budget}
}
