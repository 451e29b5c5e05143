package scenario

import (
	"cmp"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// This file has the key `cluster`, by which a step, a reaction, a measure or a fault chooses one.

var clusterKey = Key{"cluster", AText, "The cluster that this applies to: `main`, or a name under `clusters`. The default is `main`."}

// pendingCluster stands for a name that waits for `i` or `self`.
const pendingCluster = "?"

// ClusterAnnotation marks the objects of a further cluster in a dump.
const ClusterAnnotation = "ctrlsim.dev/cluster"

// Cluster reads the key in n, which may be nil, or else the one beside the verb. It gives "" for the main cluster.
func (r *Reader) Cluster(n *Node) string {
	r.choseCluster = true
	name, all := cmp.Or(n.Get("cluster"), r.cluster), []string{mainCluster}
	for _, c := range r.plan.Clusters {
		all = append(all, c.Name)
	}
	switch {
	case name == nil, name.Text == mainCluster:
		return ""
	case !Known(name):
		return pendingCluster
	case len(all) == 1:
		r.Fail(name, "unknown cluster %q: the scenario has no `clusters`", name.Text)
	case !slices.Contains(all, name.Text):
		r.Fail(name, "%s", input.Unknown("cluster", name.Text, all))
	}
	return name.Text
}

// compileCluster compiles the name beside a verb, which may be nil.
func (r *stepReader) compileCluster(n *Node, scope expr.Scope) *template {
	if n == nil {
		return nil
	}
	t, err := r.params.compiler(scope).compile(n, AText)
	r.keep(err)
	return t
}

// fillCluster makes the name beside a verb the one that Cluster falls back on.
func (r *stepReader) fillCluster(name *template, vars *expr.Vars) {
	if r.cluster = nil; name == nil || r.err != nil {
		return
	}
	if n, err := name.fill(vars); r.keep(err) && !leftOut(n) && r.keep(AText.check(n, "cluster", final)) {
		r.cluster = n
	}
}

// checkDumpedFrom keeps the objects of two clusters in one dump from going into one.
func (r *Reader) checkDumpedFrom(metadata *Node, meta map[string]any) {
	from := metadata.Get("annotations").Get(ClusterAnnotation)
	if !Known(from) || from.Kind == yamldoc.Null {
		return
	}
	if into := r.Cluster(nil); into != from.Text && into != pendingCluster {
		r.Fail(from, "this object was dumped from the cluster %q, and the step applies it to %q; put each cluster's objects in a file of their own",
			from.Text, cmp.Or(into, mainCluster))
	}
	annotations, _ := meta["annotations"].(map[string]any)
	delete(annotations, ClusterAnnotation)
}

// firstKinds returns those that each cluster begins with, by its name.
func (r *Reader) firstKinds() map[string]*catalog.Catalog {
	kinds := map[string]*catalog.Catalog{"": r.plan.Catalog}
	builtIn := r.plan.Catalog
	if len(r.plan.Clusters) > 0 {
		builtIn = catalog.New(nil)
	}
	for _, c := range r.plan.Clusters {
		if kinds[c.Name] = builtIn; c.SystemCRDs {
			kinds[c.Name] = r.plan.Catalog
		}
	}
	return kinds
}
