package wire

import (
	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

// Names reads as much as it can of the names of an object in either encoding.
func Names(body []byte) (namespace, name string) {
	if IsProtobuf(body) {
		// The envelope's message, that message's metadata, and its namespace and name.
		meta := field(field(body[len(magic):], 2), 1)
		return string(field(meta, 3)), string(field(meta, 1))
	}
	var object metav1.PartialObjectMetadata
	s := &scanner{data: body}
	if s.typeMeta(); s.word(`,"metadata":`) {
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
