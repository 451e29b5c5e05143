package wire

import (
	"bytes"
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// magic begins every protobuf body.
var magic = []byte("k8s\x00")

// IsProtobuf tells a protobuf body from a JSON one.
func IsProtobuf(body []byte) bool { return bytes.HasPrefix(body, magic) }

// Wrap makes a body of a protobuf message.
func Wrap(gvk schema.GroupVersionKind, message []byte) []byte {
	envelope := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}, Raw: message}
	body := make([]byte, len(magic)+envelope.Size())
	_, err := envelope.MarshalToSizedBuffer(body[copy(body, magic):])
	utilruntime.Must(err)
	return body
}

// Message is the generated protobuf code that every built-in type has.
type Message interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
	Unmarshal([]byte) error
}

// WithMessage lends use the bytes of a message.
func WithMessage(message Message, use func([]byte)) {
	buffer := printers.Get().(*printer)
	defer printers.Put(buffer)
	size := message.Size()
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	_, err := message.MarshalToSizedBuffer(*buffer)
	utilruntime.Must(err)
	use(*buffer)
}

// Unwrap undoes Wrap.
func Unwrap(body []byte) (gvk schema.GroupVersionKind, message []byte, err error) {
	if !IsProtobuf(body) {
		return gvk, nil, errors.New("provided data does not appear to be a protobuf message")
	}
	var envelope runtime.Unknown
	err = envelope.Unmarshal(body[len(magic):])
	return envelope.GroupVersionKind(), envelope.Raw, err
}

// Names reads as much as it can of the names of an object in either encoding.
func Names(body []byte) (namespace, name string) {
	if IsProtobuf(body) {
		// The envelope's message, that message's metadata, and its namespace and name.
		meta := field(field(body[len(magic):], 2), 1)
		return string(field(meta, 3)), string(field(meta, 1))
	}
	var object metav1.PartialObjectMetadata
	s := &scanner{data: body}
	if s.typeMeta(); shortcut.On() && s.word(`,"metadata":`) {
		if s.metadata(&object.ObjectMeta); !s.failed {
			return object.Namespace, object.Name
		}
	}
	_ = kjson.UnmarshalCaseSensitivePreserveInts(body, &object)
	return object.Namespace, object.Name
}

// field returns a message's field of bytes, or nil.
func field(message []byte, wanted protowire.Number) (value []byte) {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return value
		}
		if number == wanted && kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(message[protowire.SizeTag(number):])
		}
		message = message[size:]
	}
}
