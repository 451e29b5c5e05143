package wire

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// Quicken puts the short cuts into a client's codecs, and all copies of them. They
// must have been made for the scheme with no options, and not be in use yet.
func Quicken(codecs serializer.CodecFactory, scheme *runtime.Scheme) {
	all := codecs.SupportedMediaTypes()
	for i := range all {
		if info := &all[i]; info.MediaType == runtime.ContentTypeJSON {
			info.Serializer = &codec{info.Serializer, scheme}
			info.StreamSerializer = &runtime.StreamSerializerInfo{EncodesAsText: true, Serializer: info.Serializer, Framer: framer{info.StreamSerializer.Framer}}
		}
	}
}

// codec tries the short cut first.
type codec struct {
	runtime.Serializer
	scheme *runtime.Scheme
}

func (c *codec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if event, ok := into.(*metav1.WatchEvent); ok && readEvent(data, event) {
		return into, &schema.GroupVersionKind{Version: "v1", Kind: metav1.WatchEventKind}, nil
	}
	gvk, ok := kindOf(data)
	if t := c.scheme.AllKnownTypes()[gvk]; ok && t != nil && (into == nil || isBlank(into, t)) {
		obj := into
		if obj == nil {
			obj = reflect.New(t).Interface().(runtime.Object)
		}
		if _, open := obj.(runtime.Unstructured); !open && fill(&scanner{data: data}, obj) {
			return obj, &gvk, nil
		}
	}
	return c.Serializer.Decode(data, defaults, into)
}

func isBlank(obj runtime.Object, t reflect.Type) bool {
	value := reflect.ValueOf(obj)
	return value.Kind() == reflect.Pointer && value.Type().Elem() == t && value.Elem().IsZero()
}

// kindOf reads the two members with which an object begins.
func kindOf(data []byte) (schema.GroupVersionKind, bool) {
	s := &scanner{data: data}
	kind := s.typeMeta()
	gvk := kind.GroupVersionKind()
	return gvk, !s.failed && gvk.Version != ""
}
