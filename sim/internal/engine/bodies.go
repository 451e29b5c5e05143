package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
)

var protobufMagic = []byte("k8s\x00")

type names struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// metadataOf reads the names of an encoded object. A body that it cannot read
// has none; refusing it is the server's business.
func metadataOf(body []byte) names {
	if envelope, ok := bytes.CutPrefix(body, protobufMagic); ok {
		var unknown runtime.Unknown
		var object metav1.PartialObjectMetadata
		_ = unknown.Unmarshal(envelope)
		_ = object.Unmarshal(unknown.Raw)
		return names{object.Namespace, object.Name}
	}
	var object struct {
		Metadata names `json:"metadata"`
	}
	_ = json.Unmarshal(body, &object)
	return object.Metadata
}

var hostName = sync.OnceValues(os.Hostname)

// dropHostName takes the machine's name out of an Event's reportingInstance.
func dropHostName(request *apiserver.Request) {
	host, _ := hostName()
	if bytes.Contains(request.Body, []byte("-"+host+`"`)) {
		editJSON(request, func(event map[string]any) {
			if event["reportingInstance"] == fmt.Sprint(event["reportingController"], "-", host) {
				event["reportingInstance"] = fmt.Sprint(event["reportingController"], "-", userAgent)
			}
		})
	}
}

// renameEvent keeps apart two Events of one moment. Recorders name an Event by
// the nanosecond, which in production never repeats.
func (r *run) renameEvent(request *apiserver.Request, name string) string {
	const remembered = 10_000
	if r.calls.eventNames == nil || len(r.calls.eventNames) > remembered {
		r.calls.eventNames = map[string]int{}
	}
	key := request.Namespace + "/" + name
	r.calls.eventNames[key]++
	if n := r.calls.eventNames[key]; n > 1 && recorderName.MatchString(name) {
		editJSON(request, func(event map[string]any) {
			if metadata, ok := event["metadata"].(map[string]any); ok {
				name = fmt.Sprintf("%s%x", name, n)
				metadata["name"] = name
			}
		})
	}
	return name
}

var recorderName = regexp.MustCompile(`\.[0-9a-f]{15,16}$`)

func editJSON(request *apiserver.Request, edit func(map[string]any)) {
	var object map[string]any
	if json.Unmarshal(request.Body, &object) == nil && object != nil {
		edit(object)
		request.Body, _ = json.Marshal(object) // it was decoded from JSON
	}
}
