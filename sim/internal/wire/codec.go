package wire

import (
	"bytes"
	"io"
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
		info := &all[i]
		if _, done := info.Serializer.(*codec); !done && info.MediaType == runtime.ContentTypeJSON {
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

// readEvent leaves it to the decoder of the event's object to check that.
func readEvent(data []byte, event *metav1.WatchEvent) bool {
	s := scanner{data: data}
	if !s.word(`{"type":`) {
		return false
	}
	eventType := s.usually("MODIFIED")
	if !s.word(`,"object":`) {
		return false
	}
	object := s.skip()
	if s.need('}'); !s.finished() || !bytes.HasPrefix(object, []byte("{")) {
		return false
	}
	event.Type, event.Object.Raw = eventType, bytes.Clone(object)
	return true
}

// Lines is the body of a JSON watch in which each event is a line, and no Read spans two.
type Lines interface {
	io.ReadCloser
	ReadsStopAtEvents()
}

// framer need not parse Lines to find where an event ends.
type framer struct{ runtime.Framer }

func (f framer) NewFrameReader(body io.ReadCloser) io.ReadCloser {
	if lines, ok := body.(Lines); ok {
		return lineFrames{lines}
	}
	return f.Framer.NewFrameReader(body)
}

type lineFrames struct{ Lines }

func (l lineFrames) Read(p []byte) (int, error) {
	n, err := l.Lines.Read(p)
	if n > 0 && err == nil && p[n-1] != '\n' {
		err = io.ErrShortBuffer
	}
	return n, err
}
