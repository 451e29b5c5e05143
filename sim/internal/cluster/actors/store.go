package actors

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// identity is what queues and indexes hold. Its order keeps Go's map order out of a run.
type identity[T any] interface {
	comparable
	compare(other T) int
	seed(chance.Key) chance.Key
}

// name identifies an object among those of its kind.
type name struct{ namespace, name string }

func nameOf(obj metav1.Object) name { return name{obj.GetNamespace(), obj.GetName()} }

func (n name) compare(other name) int {
	return cmp.Or(cmp.Compare(n.namespace, other.namespace), cmp.Compare(n.name, other.name))
}

func (n name) seed(key chance.Key) chance.Key { return key.With(n.namespace, n.name) }

func (n name) String() string {
	if n.namespace == "" {
		return n.name
	}
	return n.namespace + "/" + n.name
}

// objectID identifies an object of any kind.
type objectID struct {
	resource schema.GroupResource
	name     name
}

func idOf(kind *catalog.Kind, n name) objectID { return objectID{kind.GroupResource(), n} }

// changed returns the object of a change, as it last was.
func changed(change apiserver.Change) *unstructured.Unstructured {
	if change.New == nil {
		return &unstructured.Unstructured{Object: change.Old}
	}
	return &unstructured.Unstructured{Object: change.New}
}

func (id objectID) compare(other objectID) int {
	return cmp.Or(cmp.Compare(id.resource.Group, other.resource.Group), cmp.Compare(id.resource.Resource, other.resource.Resource), id.name.compare(other.name))
}

func (id objectID) seed(key chance.Key) chance.Key {
	return id.name.seed(key.With(id.resource.Resource))
}

// set is a set of identities.
type set[V identity[V]] map[V]struct{}

func (s set[V]) sorted() []V { return slices.SortedFunc(maps.Keys(s), V.compare) }

// index holds a set for each key, and forgets a key whose set is empty.
type index[K comparable, V identity[V]] map[K]set[V]

func (x index[K, V]) add(key K, value V) {
	if x[key] == nil {
		x[key] = set[V]{}
	}
	x[key][value] = struct{}{}
}

func (x index[K, V]) remove(key K, value V) {
	if delete(x[key], value); len(x[key]) == 0 {
		delete(x, key)
	}
}

// take returns a key's values in order, and forgets them.
func (x index[K, V]) take(key K) []V {
	values := x[key].sorted()
	delete(x, key)
	return values
}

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
	w.on(kind, func(change apiserver.Change) { s.replace(nameOf(changed(change)), typed[S](change)) })
	return s
}

// typed returns the Go form of the object that a change has left, or nil for none.
func typed[S any](change apiserver.Change) *S {
	if _, is := any(change.Typed).(*S); is && shortcut.On() {
		return any(change.Typed.DeepCopyObject()).(*S)
	}
	return apiserver.Typed[S](change.New)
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
