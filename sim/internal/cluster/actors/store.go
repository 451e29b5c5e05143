package actors

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// object is a pointer to the Go type of a built-in kind.
type object interface {
	comparable
	metav1.Object
}

// label is one label in a namespace. With no key it stands for the whole namespace.
type label struct{ namespace, key, value string }

// store follows the objects of one kind. They must not be modified.
type store[T object] struct {
	kind     *catalog.Kind
	objects  map[name]T
	byOwner  index[types.UID, name]
	byLabel  index[label, name]
	watchers []func(old, current T)
}

func newStore[S any, T interface {
	*S
	object
}](w *informers, kind *catalog.Kind) *store[T] {
	s := &store[T]{kind: kind, objects: map[name]T{}, byOwner: index[types.UID, name]{}, byLabel: index[label, name]{}}
	w.on(kind, func(change apiserver.Change) { s.replace(nameOf(changed(change)), decode[S](change.New)) })
	return s
}

// decode returns the Go form of a stored object, or nil for none.
func decode[S any](stored apiserver.Object) *S {
	if stored == nil {
		return nil
	}
	typed := new(S)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, typed))
	return typed
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

// watch calls fn after each change, with nil for an object that was not, or is no more.
func (s *store[T]) watch(fn func(old, current T)) { s.watchers = append(s.watchers, fn) }

func (s *store[T]) replace(n name, current T) {
	var none T
	old := s.objects[n]
	if old != none {
		s.reindex(old, s.byOwner.remove, s.byLabel.remove)
		delete(s.objects, n)
	}
	if current != none {
		s.reindex(current, s.byOwner.add, s.byLabel.add)
		s.objects[n] = current
	}
	if old != none || current != none {
		for _, fn := range s.watchers {
			fn(old, current)
		}
	}
}

func (s *store[T]) reindex(obj T, byOwner func(types.UID, name), byLabel func(label, name)) {
	n := nameOf(obj)
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
		byOwner(owner.UID, n)
	}
	byLabel(label{namespace: n.namespace}, n)
	for key, value := range obj.GetLabels() {
		byLabel(label{n.namespace, key, value}, n)
	}
}

func (s *store[T]) named(names set[name]) []T {
	objects := make([]T, 0, len(names))
	for _, n := range names.sorted() {
		objects = append(objects, s.objects[n])
	}
	return objects
}

// in returns the objects of a namespace, by name.
func (s *store[T]) in(namespace string) []T { return s.named(s.byLabel[label{namespace: namespace}]) }

// controlledBy returns the objects that owner controls, by name.
func (s *store[T]) controlledBy(owner metav1.Object) []T {
	return slices.DeleteFunc(s.named(s.byOwner[owner.GetUID()]), func(obj T) bool { return obj.GetNamespace() != owner.GetNamespace() })
}

// selected returns the objects that a selector picks, by name. It looks only at
// those that have the selector's rarest label.
func (s *store[T]) selected(namespace string, selector *metav1.LabelSelector) []T {
	if selector == nil {
		return nil
	}
	matches := compile(selector)
	return slices.DeleteFunc(s.named(s.byLabel[rarest(s.byLabel, namespace, selector)]), func(obj T) bool {
		return !matches.Matches(labels.Set(obj.GetLabels()))
	})
}

func rarest(x index[label, name], namespace string, selector *metav1.LabelSelector) label {
	best := label{namespace: namespace}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if l := (label{namespace, key, selector.MatchLabels[key]}); best.key == "" || len(x[l]) < len(x[best]) {
			best = l
		}
	}
	return best
}

// compile gives a selector that the server should have refused no matches.
func compile(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// selectors finds the objects whose selectors pick a given one.
type selectors struct {
	byLabel  index[label, name]
	filed    map[name]label
	compiled map[name]labels.Selector
}

func selectorsOf[T object](s *store[T], selectorOf func(T) *metav1.LabelSelector) *selectors {
	x := &selectors{byLabel: index[label, name]{}, filed: map[name]label{}, compiled: map[name]labels.Selector{}}
	s.watch(func(old, current T) {
		var none T
		if old != none {
			x.byLabel.remove(x.filed[nameOf(old)], nameOf(old))
			delete(x.filed, nameOf(old))
			delete(x.compiled, nameOf(old))
		}
		if current != none && selectorOf(current) != nil {
			n := nameOf(current)
			x.filed[n], x.compiled[n] = rarest(x.byLabel, n.namespace, selectorOf(current)), compile(selectorOf(current))
			x.byLabel.add(x.filed[n], n)
		}
	})
	return x
}

func (x *selectors) picking(obj metav1.Object) []name {
	if len(x.filed) == 0 {
		return nil
	}
	found := set[name]{}
	look := func(l label) {
		for n := range x.byLabel[l] {
			if x.compiled[n].Matches(labels.Set(obj.GetLabels())) {
				found[n] = struct{}{}
			}
		}
	}
	look(label{namespace: obj.GetNamespace()})
	for key, value := range obj.GetLabels() {
		look(label{obj.GetNamespace(), key, value})
	}
	return found.sorted()
}
