package actors

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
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
