package apiserver

import (
	"hash/maphash"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// object is an API object while the server works on it: a built-in kind's Go
// type, or a *custom.
type object interface {
	runtime.Object
	metav1.Object
	metav1.ObjectMetaAccessor
}

// custom is a custom resource. Its metadata is typed because every step of a
// write reads it, which on an unstructured object costs more than the step.
type custom struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// content holds all but apiVersion, kind and metadata.
	content map[string]any
	// untidy names the empty and null parts that the metadata had as a map.
	untidy string
}

// DeepCopyObject implements runtime.Object.
func (c *custom) DeepCopyObject() runtime.Object {
	return &custom{TypeMeta: c.TypeMeta, ObjectMeta: *c.DeepCopy(), content: runtime.DeepCopyJSON(c.content)}
}

// with returns the whole object as a map that shares its content.
func (c *custom) with(metadata any) Object {
	whole := make(Object, len(c.content)+3)
	maps.Copy(whole, c.content)
	whole["apiVersion"], whole["kind"], whole["metadata"] = c.APIVersion, c.Kind, metadata
	return whole
}

func metaOf(obj object) *metav1.ObjectMeta { return obj.GetObjectMeta().(*metav1.ObjectMeta) }

// shallowCopy returns a copy whose own fields, those of its metadata among them,
// may be set. What they point to is shared.
func shallowCopy(obj object) object {
	source := reflect.ValueOf(obj).Elem()
	clone := reflect.New(source.Type())
	clone.Elem().Set(source)
	return clone.Interface().(object)
}

func deepCopy(obj object) object { return obj.DeepCopyObject().(object) }

// now is the time as objects hold it, in whole seconds.
func now() metav1.Time { return metav1.NewTime(time.Now().UTC().Truncate(time.Second)) }

func formatRevision(revision int64) string { return strconv.FormatInt(revision, 10) }

// head is what an object has beside its content.
var head = []string{"apiVersion", "kind", "metadata"}

// bareMap returns obj as a map, without its managedFields. The map and its
// metadata are the caller's own.
func bareMap(obj object) Object { return withMetadata(obj, metadataMap(obj, nil), nil) }

// withMetadata returns obj as a map, with other metadata. It shares what it can with like, which may be nil.
func withMetadata(obj object, metadata, like Object) Object {
	if c, ok := obj.(*custom); ok {
		return c.with(metadata)
	}
	if crd, ok := obj.(*definition); ok {
		whole := definitionContent(crd)
		setIfGiven(whole, "apiVersion", crd.APIVersion)
		setIfGiven(whole, "kind", crd.Kind)
		whole["metadata"] = metadata
		return whole
	}
	whole := wire.Members(obj, like, "metadata")
	whole["metadata"] = metadata
	return whole
}

// contentOf returns all but the type and the metadata. A custom resource's map is shared, and so
// are a CRD's schemas, and what a built-in kind has in common with like, which may be nil.
func contentOf(obj object, like Object) Object {
	if c, ok := obj.(*custom); ok {
		return c.content
	} else if crd, ok := obj.(*definition); ok {
		return definitionContent(crd)
	}
	return wire.Members(obj, like, head...)
}

// toMap is for API types, all of which have a JSON form.
func toMap(v any) Object {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(v)
	utilruntime.Must(err)
	return fields
}

// metadataMap leaves out managedFields. like is a whole object, or nil.
func metadataMap(obj object, like Object) Object {
	metadata, _ := like["metadata"].(Object)
	return wire.Members(metaOf(obj), metadata, "managedFields")
}

// ownableMetadata has the fields that a manager can own.
func ownableMetadata(meta *metav1.ObjectMeta) Object {
	m := Object{}
	setIfGiven(m, "generateName", meta.GenerateName)
	if meta.DeletionTimestamp != nil {
		m["deletionTimestamp"] = meta.DeletionTimestamp.ToUnstructured()
	}
	setIfPresent(m, "deletionGracePeriodSeconds", meta.DeletionGracePeriodSeconds)
	setPairs(m, "labels", meta.Labels)
	setPairs(m, "annotations", meta.Annotations)
	setList(m, "finalizers", meta.Finalizers, func(name string) any { return name })
	setList(m, "ownerReferences", meta.OwnerReferences, func(owner metav1.OwnerReference) any {
		item := Object{"apiVersion": owner.APIVersion, "kind": owner.Kind, "name": owner.Name, "uid": string(owner.UID)}
		setIfPresent(item, "controller", owner.Controller)
		setIfPresent(item, "blockOwnerDeletion", owner.BlockOwnerDeletion)
		return item
	})
	return m
}

// sameOwnable reports that ownableMetadata is surely the same for both.
func sameOwnable(a, b *metav1.ObjectMeta) bool {
	return a.GenerateName == b.GenerateName && a.DeletionTimestamp.Equal(b.DeletionTimestamp) &&
		ptr.Equal(a.DeletionGracePeriodSeconds, b.DeletionGracePeriodSeconds) && maps.Equal(a.Labels, b.Labels) &&
		maps.Equal(a.Annotations, b.Annotations) && slices.Equal(a.Finalizers, b.Finalizers) &&
		slices.EqualFunc(a.OwnerReferences, b.OwnerReferences, func(a, b metav1.OwnerReference) bool { return reflect.DeepEqual(a, b) })
}

// wholeMap returns obj as a map, with its managedFields.
func wholeMap(obj object) Object { return mapLike(obj, nil, nil) }

// mapLike is wholeMap, but shares what it can of the metadata with one map, and of the rest with another.
func mapLike(obj object, forMetadata, forContent Object) Object {
	meta := metadataMap(obj, forMetadata)
	setList(meta, "managedFields", obj.GetManagedFields(), managerMap)
	return withMetadata(obj, meta, forContent)
}

func setIfGiven[T string | int64](m Object, key string, value T) {
	if value != *new(T) {
		m[key] = value
	}
}

func setIfPresent[T bool | int64](m Object, key string, value *T) {
	if value != nil {
		m[key] = *value
	}
}

func setPairs(m Object, key string, pairs map[string]string) {
	if len(pairs) > 0 {
		values := make(Object, len(pairs))
		for name, value := range pairs {
			values[name] = value
		}
		m[key] = values
	}
}

func setList[T any](m Object, key string, items []T, convert func(T) any) {
	if len(items) > 0 {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = convert(item)
		}
		m[key] = list
	}
}

// lastManagers shares an entry between the objects that were written alike in one
// second, and a field set, which would be most of an object's size, between many more.
var lastManagers [1 << 12]atomic.Pointer[mappedManager]

type mappedManager struct {
	entry metav1.ManagedFieldsEntry
	asMap Object
}

var managerSeed = maphash.MakeSeed()

func managerMap(e metav1.ManagedFieldsEntry) any {
	if e.FieldsV1 == nil || !shortcut.On() {
		return toMap(new(e))
	}
	slot := &lastManagers[maphash.Bytes(managerSeed, e.FieldsV1.GetRawBytes())%uint64(len(lastManagers))]
	var fields any
	switch last := slot.Load(); {
	case last == nil || !last.entry.FieldsV1.Equal(*e.FieldsV1):
		fields = wire.FieldSet(e.FieldsV1.GetRawBytes())
	case last.entry.Time.Equal(e.Time) && sameButForTime(last.entry, e):
		return last.asMap
	default:
		fields = last.asMap["fieldsV1"]
	}
	made := &mappedManager{e, newManagerMap(e, fields)}
	slot.Store(made)
	return made.asMap
}

func newManagerMap(e metav1.ManagedFieldsEntry, fields any) Object {
	item := Object{}
	setIfGiven(item, "manager", e.Manager)
	setIfGiven(item, "operation", string(e.Operation))
	setIfGiven(item, "apiVersion", e.APIVersion)
	setIfGiven(item, "fieldsType", e.FieldsType)
	setIfGiven(item, "subresource", e.Subresource)
	if e.Time != nil {
		item["time"] = e.Time.ToUnstructured()
	}
	item["fieldsV1"] = fields
	return item
}
