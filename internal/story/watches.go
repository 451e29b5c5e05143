package story

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// watches follows what the server has stored, and each process has yet to hear of.
type watches struct {
	byKind  map[trace.Ref][]*watch
	byActor map[string][]*watch
}

// watch also stands for those that take its place when it ends.
type watch struct {
	actor string
	scope
	// pending has the changes on their way. Its items are never overwritten.
	pending []*change
}

// scope is the objects that a watch or a list is about.
type scope struct {
	trace.Ref
	trace.Selectors
	labels labels.Selector
	fields fields.Selector
}

func newScope(ref trace.Ref, selectors trace.Selectors) scope {
	s := scope{Ref: ref, Selectors: selectors}
	var err error
	if s.labels, err = labels.Parse(selectors.Labels); err != nil {
		s.labels = labels.Nothing()
	}
	if s.fields, err = fields.ParseSelector(selectors.Fields); err != nil {
		s.fields = fields.Nothing()
	}
	return s
}

// covers reports whether the object is in the scope before the change or after it. The kind is the caller's to check.
func (s scope) covers(c *change) bool {
	if s.Namespace != "" && c.Object.Namespace != "" && s.Namespace != c.Object.Namespace || s.Name != "" && s.Name != c.Object.Name {
		return false
	}
	return s.selects(c.Change.New) || s.selects(c.Change.Old)
}

func (s scope) selects(object map[string]any) bool {
	if object == nil || !s.labels.Empty() && !s.labels.Matches(labels.Set((&unstructured.Unstructured{Object: object}).GetLabels())) {
		return false
	}
	values := fields.Set{}
	for _, requirement := range s.fields.Requirements() {
		if value, found, _ := unstructured.NestedFieldNoCopy(object, strings.Split(requirement.Field, ".")...); found {
			values[requirement.Field] = fmt.Sprint(value)
		}
	}
	return s.fields.Matches(values)
}

func kindOf(ref trace.Ref) trace.Ref {
	ref.Namespace, ref.Name = "", ""
	return ref
}

func (all *watches) observe(e *trace.Event) {
	if all.byKind == nil {
		all.byKind, all.byActor = map[trace.Ref][]*watch{}, map[string][]*watch{}
	}
	kind := kindOf(e.Object)
	same := func(w *watch) bool {
		return w.actor == e.Actor && w.Ref == e.Object && w.Selectors == e.Watch.Selectors
	}
	switch i := slices.IndexFunc(all.byKind[kind], same); {
	case e.Watch.Closed:
		all.byKind[kind], all.byActor[e.Actor] = slices.DeleteFunc(all.byKind[kind], same), slices.DeleteFunc(all.byActor[e.Actor], same)
	case i < 0:
		w := &watch{actor: e.Actor, scope: newScope(e.Object, e.Watch.Selectors)}
		all.byKind[kind], all.byActor[e.Actor] = append(all.byKind[kind], w), append(all.byActor[e.Actor], w)
	default:
		for w := all.byKind[kind][i]; len(w.pending) > 0 && w.pending[0].Seq <= e.Watch.Through; {
			w.pending = w.pending[1:]
		}
	}
}

func (all *watches) changed(c *change) {
	for _, w := range all.byKind[kindOf(c.Object)] {
		if w.covers(c) {
			w.pending = append(w.pending, c)
		}
	}
}

func (all *watches) forget(actor string) {
	for _, w := range all.byActor[actor] {
		kind := kindOf(w.Ref)
		all.byKind[kind] = slices.DeleteFunc(all.byKind[kind], func(other *watch) bool { return other == w })
	}
	delete(all.byActor, actor)
}

// pending is what some watches had yet to bring at one moment.
type pending [][]*change

// pendingOf gives that of the watches behind a read.
func (all *watches) pendingOf(read *trace.Event) pending {
	return pendingIn(all.byKind[kindOf(read.Object)], func(w *watch) bool { return w.actor == read.Actor })
}

// unwitnessed gives that of a process's watches whose caches it reads unseen: all of a
// program's, and those that a System has in a further cluster.
func (all *watches) unwitnessed(actor string) pending {
	return pendingIn(all.byActor[actor], func(w *watch) bool { return trace.ProgramOf(actor) != "" || w.Cluster != "" })
}

func pendingIn(watches []*watch, chosen func(*watch) bool) (p pending) {
	for _, w := range watches {
		if len(w.pending) > 0 && chosen(w) {
			p = append(p, w.pending)
		}
	}
	return p
}

// changes returns each once, oldest first.
func (p pending) changes() []*change {
	all := slices.Concat(p...)
	slices.SortFunc(all, func(a, b *change) int { return int(a.Seq - b.Seq) })
	return slices.Compact(all)
}
