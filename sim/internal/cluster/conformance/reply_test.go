//go:build envtest

package conformance

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// reply is an answer with symbols in place of what differs between servers.
type reply struct {
	status int
	object map[string]any
	// compared is all that the servers must agree on.
	compared map[string]any
}

func (c *pair) read(s side, got answer) *reply {
	r := &reply{status: got.status, object: c.normalize(s, decode(got.body))}
	r.compared = map[string]any{"status": int64(got.status), "body": r.object}
	if got.status < 400 && r.object["kind"] != "Status" {
		r.compared["type"] = got.header.Get("Content-Type")
	}
	if warnings := got.header.Values("Warning"); len(warnings) > 0 && !c.anyMessage {
		r.compared["warnings"] = c.symbols[s].hide(strings.Join(slices.Sorted(slices.Values(warnings)), "\n"))
	}
	return r
}

// String returns the object as JSON, which may be sent back.
func (r *reply) String() string { return text(r.object) }

// at prints the value at a dotted path, in which a number is an index. It is "" if there is none.
func (r *reply) at(path string) string {
	var value any = r.object
	for name := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok {
			value = nil
			if i, err := strconv.Atoi(name); err == nil && i < len(list) {
				value = list[i]
			}
		} else {
			fields, _ := value.(map[string]any)
			value = fields[name]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func (r *reply) rv() string  { return r.at("metadata.resourceVersion") }
func (r *reply) uid() string { return r.at("metadata.uid") }

func text(v any) string {
	data, err := json.Marshal(v)
	utilruntime.Must(err)
	return string(data)
}

var protobufCodec = sync.OnceValue(func() *protobuf.Serializer {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(metav1.AddMetaToScheme(scheme))
	return protobuf.NewSerializer(scheme, scheme)
})

// inProtobuf sends a body, which must say its kind, and asks for the answer, as client-go does.
func inProtobuf(r *request) {
	r.header.Set("Accept", runtime.ContentTypeProtobuf+", */*")
	if len(r.body) > 0 {
		obj, _, err := clientgoscheme.Codecs.UniversalDeserializer().Decode(r.body, nil, nil)
		utilruntime.Must(err)
		r.body, err = runtime.Encode(protobufCodec(), obj)
		utilruntime.Must(err)
		r.header.Set("Content-Type", runtime.ContentTypeProtobuf)
	}
}

// decode reads JSON or protobuf. Anything else is kept as text.
func decode(body []byte) map[string]any {
	if bytes.HasPrefix(body, []byte("k8s\x00")) {
		if obj, _, err := protobufCodec().Decode(body, nil, nil); err == nil {
			body = []byte(text(obj))
		}
	}
	var object map[string]any
	if json.Unmarshal(body, &object) != nil {
		return map[string]any{"text": string(body)}
	}
	return object
}

// difference lists the places in which two JSON values differ.
func difference(theirs, ours any) string {
	var lines []string
	var walk func(path string, a, b any)
	walk = func(path string, a, b any) {
		aMap, aIsMap := a.(map[string]any)
		bMap, bIsMap := b.(map[string]any)
		aList, _ := a.([]any)
		bList, _ := b.([]any)
		switch {
		case reflect.DeepEqual(a, b):
		case aIsMap && bIsMap:
			all := maps.Clone(aMap)
			maps.Insert(all, maps.All(bMap))
			for _, name := range slices.Sorted(maps.Keys(all)) {
				walk(path+"."+name, aMap[name], bMap[name])
			}
		case len(aList) > 0 && len(aList) == len(bList):
			for i := range aList {
				walk(fmt.Sprintf("%s[%d]", path, i), aList[i], bList[i])
			}
		case len(aList) > 0 && len(bList) > 0:
			lines = append(lines, fmt.Sprintf("  %s: only real %.900s, only simulated %.900s", path, text(without(aList, bList)), text(without(bList, aList))))
		default:
			lines = append(lines, fmt.Sprintf("  %s: real %.500s, simulated %.500s", path, text(a), text(b)))
		}
	}
	walk("", theirs, ours)
	return strings.Join(lines[:min(len(lines), 8)], "\n")
}

func without(list, others []any) []any {
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		return slices.ContainsFunc(others, func(other any) bool { return reflect.DeepEqual(item, other) })
	})
}
