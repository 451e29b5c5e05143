package apiserver

import (
	"maps"
	"reflect"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
