package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/lru"
)

// bareMap returns obj as a map, without its managedFields. The map and its
// metadata are the caller's own.
func bareMap(obj object) Object { return withMetadata(obj, metadataMap(metaOf(obj))) }

// withMetadata returns obj as a map, with other metadata.
func withMetadata(obj object, metadata Object) Object {
	if c, ok := obj.(*custom); ok {
		return c.with(metadata)
	}
	obj = shallowCopy(obj)
	*metaOf(obj) = metav1.ObjectMeta{}
	whole := toMap(obj)
	whole["metadata"] = metadata
	return whole
}

// toMap is for API types, all of which have a JSON form.
func toMap(v any) Object {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(v)
	utilruntime.Must(err)
	return fields
}

// metadataMap is toMap without managedFields, and without reflection, which each write would pay for twice.
func metadataMap(meta *metav1.ObjectMeta) Object {
	m := ownableMetadata(meta)
	setIfGiven(m, "name", meta.Name)
	setIfGiven(m, "namespace", meta.Namespace)
	setIfGiven(m, "selfLink", meta.SelfLink) //nolint:staticcheck // the map must hold all that the value does
	setIfGiven(m, "uid", string(meta.UID))
	setIfGiven(m, "resourceVersion", meta.ResourceVersion)
	setIfGiven(m, "generation", meta.Generation)
	if !meta.CreationTimestamp.IsZero() {
		m["creationTimestamp"] = meta.CreationTimestamp.ToUnstructured()
	}
	return m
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

// wholeMap returns obj as a map, with its managedFields.
func wholeMap(obj object) Object {
	meta := metadataMap(metaOf(obj))
	setList(meta, "managedFields", obj.GetManagedFields(), managerMap)
	return withMetadata(obj, meta)
}

// managerMaps shares an entry between the objects that were written alike in one second.
var managerMaps = lru.New(1024)

type managerKey struct {
	// names has no pointers.
	names  metav1.ManagedFieldsEntry
	second int64
	fields string
}

func managerMap(e metav1.ManagedFieldsEntry) any {
	if e.Time == nil || e.FieldsV1 == nil {
		return newManagerMap(e)
	}
	key := managerKey{e, e.Time.Unix(), e.FieldsV1.GetRawString()}
	key.names.Time, key.names.FieldsV1 = nil, nil
	item, ok := managerMaps.Get(key)
	if !ok {
		item = newManagerMap(e)
		managerMaps.Add(key, item)
	}
	return item
}

func newManagerMap(e metav1.ManagedFieldsEntry) Object {
	item := Object{}
	setIfGiven(item, "manager", e.Manager)
	setIfGiven(item, "operation", string(e.Operation))
	setIfGiven(item, "apiVersion", e.APIVersion)
	setIfGiven(item, "fieldsType", e.FieldsType)
	setIfGiven(item, "subresource", e.Subresource)
	if e.Time != nil {
		item["time"] = e.Time.ToUnstructured()
	}
	if e.FieldsV1 != nil {
		item["fieldsV1"] = fieldsTree(e.FieldsV1.GetRawString())
	}
	return item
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

// fieldsTrees shares the parsed field sets, which are alike for most objects of
// a kind and would otherwise be most of their size.
var fieldsTrees = lru.New(4096)

func fieldsTree(raw string) any {
	tree, ok := fieldsTrees.Get(raw)
	if !ok {
		if err := utiljson.Unmarshal([]byte(raw), &tree); err != nil {
			return nil // the field manager lets no such entry through
		}
		fieldsTrees.Add(raw, tree)
	}
	return tree
}
