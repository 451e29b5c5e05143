package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// WithShortCuts returns a client's JSON serializer with the short cuts in front.
// It must have been made for the scheme with no options.
func WithShortCuts(info runtime.SerializerInfo, scheme *runtime.Scheme) runtime.SerializerInfo {
	info.Serializer = &codec{info.Serializer, scheme}
	info.StreamSerializer = &runtime.StreamSerializerInfo{EncodesAsText: true, Serializer: info.Serializer, Framer: framer{info.StreamSerializer.Framer}}
	return info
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

func (c *codec) Encode(obj runtime.Object, w io.Writer) error {
	buffer := printers.Get().(*printer)
	defer printers.Put(buffer)
	if !buffer.line(obj) {
		return c.Serializer.Encode(obj, w)
	}
	_, err := w.Write(*buffer)
	return err
}

// line prints a typed object in the place of what p had. It leaves one that cannot be encoded to the library, for the error.
func (p *printer) line(obj runtime.Object) (ok bool) {
	switch obj.(type) {
	case runtime.Unstructured, runtime.CacheableObject:
		return false
	}
	defer func() { ok = recover() == nil }()
	*p = append((*p)[:0].value(obj), '\n')
	return true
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

// lengthPrefix is how many bytes of a protobuf frame give its length.
const lengthPrefix = 4

// Frame wraps an encoded object as one event of a watch.
func Frame(event watch.EventType, object []byte, protobuf bool) []byte {
	if !protobuf {
		return slices.Concat([]byte(`{"type":"`), []byte(event), []byte(`","object":`), object, []byte("}\n"))
	}
	message := metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Raw: object}}
	frame := make([]byte, lengthPrefix+message.Size())
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-lengthPrefix))
	_, _ = message.MarshalToSizedBuffer(frame[lengthPrefix:])
	return frame
}

// FramedObject undoes Frame. It returns nil for a frame that it cannot read.
func FramedObject(frame []byte) []byte {
	var event metav1.WatchEvent
	if json.Unmarshal(frame, &event) != nil && len(frame) > lengthPrefix {
		_ = event.Unmarshal(frame[lengthPrefix:])
	}
	return event.Object.Raw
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
