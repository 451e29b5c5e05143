package apiserver

import (
	"bytes"
	"net/http"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// encoding is how a client wants objects written.
type encoding struct {
	protobuf     bool
	metadataOnly bool
}

var partialKind = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")

func (enc encoding) header() http.Header {
	if enc.protobuf {
		return http.Header{"Content-Type": {runtime.ContentTypeProtobuf}}
	}
	return http.Header{"Content-Type": {runtime.ContentTypeJSON}}
}

func (enc encoding) object(e *entry) []byte {
	switch {
	case enc.metadataOnly:
		return enc.value(metadataOf(e))
	case enc.protobuf:
		return e.protobuf()
	default:
		return e.json()
	}
}

func (enc encoding) value(obj runtime.Object) []byte {
	if enc.protobuf {
		return enveloped(obj)
	}
	return toJSON(obj)
}

func metadataOf(e *entry) *metav1.PartialObjectMetadata {
	partial := &metav1.PartialObjectMetadata{ObjectMeta: *metaOf(e.object())}
	partial.SetGroupVersionKind(partialKind)
	return partial
}

func enveloped(obj runtime.Object) (body []byte) {
	wire.WithMessage(obj.(message), func(data []byte) { body = wire.Wrap(obj.GetObjectKind().GroupVersionKind(), data) })
	return body
}

// list writes entries, which are in version kv, from the encodings that they have already.
func (enc encoding) list(kv *kindVersion, meta metav1.ListMeta, entries []*entry) []byte {
	gvk := kv.GroupVersion().WithKind(kv.Kind.Kind + "List")
	if enc.metadataOnly {
		gvk = partialKind.GroupVersion().WithKind(partialKind.Kind + "List")
	} else if kv.CRD != nil {
		gvk.Kind = kv.CRD.Spec.Names.ListKind
	}
	if enc.protobuf {
		// Every list type has its metadata in field 1 and its items in field 2.
		head, _ := meta.Marshal()
		raw := protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), head)
		for _, e := range entries {
			var item runtime.Object = e.object()
			if enc.metadataOnly {
				item = metadataOf(e)
			}
			raw = protowire.AppendBytes(protowire.AppendTag(raw, 2, protowire.BytesType), toProtobuf(item))
		}
		return wire.Wrap(gvk, raw)
	}
	head := &metav1.List{ListMeta: meta, Items: []runtime.RawExtension{}}
	head.SetGroupVersionKind(gvk)
	data := bytes.TrimSuffix(toJSON(head), []byte("]}"))
	for i, e := range entries {
		if i > 0 {
			data = append(data, ',')
		}
		item := enc.object(e)
		if kv.CRD == nil && !enc.metadataOnly {
			// The items of a built-in list do not say their kind, which controllers trip over.
			data, item = append(data, '{'), item[bytes.Index(item, []byte(`"metadata"`)):]
		}
		data = append(data, item...)
	}
	return append(data, "]}\n"...)
}

// frame wraps an encoded object as one event of a watch.
func (enc encoding) frame(event watch.EventType, object []byte) []byte {
	return wire.Frame(event, object, enc.protobuf)
}
