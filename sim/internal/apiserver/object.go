package apiserver

import (
	"maps"
	"reflect"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/lru"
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

// bareMap returns obj as a map, without its managedFields.
func bareMap(obj object) Object {
	if c, ok := obj.(*custom); ok {
		meta := c.ObjectMeta
		meta.ManagedFields = nil
		return c.with(toMap(&meta))
	}
	obj = shallowCopy(obj)
	obj.SetManagedFields(nil)
	return toMap(obj)
}

// toMap is for API types, all of which have a JSON form.
func toMap(v any) Object {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(v)
	utilruntime.Must(err)
	return fields
}

// withManagedFields returns a bare map with the given entries added, and leaves it unchanged.
func withManagedFields(bare Object, entries []metav1.ManagedFieldsEntry) Object {
	if len(entries) == 0 {
		return bare
	}
	list := make([]any, len(entries))
	for i, e := range entries {
		item := make(map[string]any, 7)
		for key, value := range map[string]string{
			"manager": e.Manager, "operation": string(e.Operation), "apiVersion": e.APIVersion,
			"fieldsType": e.FieldsType, "subresource": e.Subresource,
		} {
			if value != "" {
				item[key] = value
			}
		}
		if e.Time != nil {
			item["time"] = e.Time.ToUnstructured()
		}
		if e.FieldsV1 != nil {
			item["fieldsV1"] = fieldsTree(e.FieldsV1.GetRawString())
		}
		list[i] = item
	}
	whole, meta := maps.Clone(bare), maps.Clone(bare["metadata"].(map[string]any))
	whole["metadata"], meta["managedFields"] = meta, list
	return whole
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

// now is the time as objects hold it, in whole seconds.
func now() metav1.Time { return metav1.NewTime(time.Now().UTC().Truncate(time.Second)) }

func formatRevision(revision int64) string { return strconv.FormatInt(revision, 10) }
