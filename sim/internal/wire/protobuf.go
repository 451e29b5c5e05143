package wire

import (
	"bytes"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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

// Unwrap undoes Wrap.
func Unwrap(body []byte) (gvk schema.GroupVersionKind, message []byte, err error) {
	if !IsProtobuf(body) {
		return gvk, nil, errors.New("provided data does not appear to be a protobuf message")
	}
	var envelope runtime.Unknown
	err = envelope.Unmarshal(body[len(magic):])
	return envelope.GroupVersionKind(), envelope.Raw, err
}
