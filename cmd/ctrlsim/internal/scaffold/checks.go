package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// checks is what the scenario of the samples measures and expects.
type checks struct {
	Kinds    []*sampleKind
	Children []measure
	Work     []work
	// Stubs are those of Work whose Reconcile is empty.
	Stubs []work
	// AllStubs says that nothing else is, so that no reconcile has cause to fail.
	AllStubs bool
	// Reconciled is the number of samples that the stubs must be called for.
	Reconciled int
}

// measure is a name, and the kind that it counts as a scenario writes it.
type measure struct{ Name, Kind string }

// sampleKind is a custom kind that has samples.
type sampleKind struct {
	// Name starts the names of its measures.
	Name  string
	Kind  schema.GroupKind
	Count int
}

// work is the check that the operator has done something about the samples of some kinds.
type work struct {
	Name, Kinds string
	// Terms add up to what it has done.
	Terms []string
}

func (p *project) checksOf(samples []sample, code *source, a access) checks {
	var c checks
	taken := map[string]bool{}
	unique := func(name string) string {
		for base, n := name, 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(base, n)
		}
		taken[strings.ToLower(name)] = true
		return name
	}
	for _, s := range samples {
		for _, kind := range s.kinds {
			i := slices.IndexFunc(c.Kinds, func(k *sampleKind) bool { return k.Kind == kind })
			if i < 0 {
				i, c.Kinds = len(c.Kinds), append(c.Kinds, &sampleKind{Name: unique(lowerFirst(identifier(kind.Kind))), Kind: kind})
			}
			c.Kinds[i].Count++
		}
	}
	if len(c.Kinds) == 0 {
		return c
	}
	for _, kind := range a.children() {
		c.Children = append(c.Children, measure{unique("owned" + identifier(kind.Kind)), kind.Kind + "." + cmp.Or(kind.Group, "core")})
	}

	var unclaimed []*sampleKind
	for _, k := range c.Kinds {
		own := where(code.reconcilers, func(r *reconciler) bool { return r.kind == k.Kind.Kind })
		if len(own) == 0 {
			unclaimed = append(unclaimed, k)
			continue
		}
		check := c.workOn(strings.ToLower(k.Name)+"-is-worked-on", k)
		c.Work = append(c.Work, check)
		if !slices.ContainsFunc(own, func(r *reconciler) bool { return !r.stub }) {
			c.Stubs, c.Reconciled = append(c.Stubs, check), c.Reconciled+k.Count
			p.note("the Reconcile in %s is still empty, so the check %s is expected to fail; once it does its work, delete `variants` from %s/samples.yaml", own[0].file, check.Name, Folder)
		}
	}
	// A kind may be mere configuration, but an operator works on some kind.
	if len(c.Work) == 0 {
		c.Work = []work{c.workOn("samples-are-worked-on", unclaimed...)}
	} else if len(unclaimed) > 0 {
		p.note("no reconciler was found for %s, so the scenario checks only that those samples are admitted", c.workOn("", unclaimed...).Kinds)
	}
	c.AllStubs = len(c.Stubs) > 0 && !slices.ContainsFunc(code.reconcilers, func(r *reconciler) bool { return !r.stub })
	return c
}

func (c checks) workOn(name string, kinds ...*sampleKind) work {
	w := work{Name: name}
	var names []string
	for _, k := range kinds {
		names, w.Terms = append(names, k.Kind.Kind), append(w.Terms, k.Name+"Changes")
		for _, child := range c.Children {
			w.Terms = append(w.Terms, fmt.Sprintf("%s[?'%s'].orValue(0)", child.Name, k.Kind.Kind))
		}
	}
	w.Kinds = strings.Join(names, " or ")
	return w
}

// identifier makes a kind, which may have hyphens, fit for CEL.
func identifier(kind string) string { return strings.ReplaceAll(kind, "-", "") }

func lowerFirst(s string) string { return strings.ToLower(s[:1]) + s[1:] }
