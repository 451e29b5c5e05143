package engine

import (
	"bytes"
	"encoding/json"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
)

var protobufMagic = []byte("k8s\x00")

// message is a type with generated protobuf code.
type message interface{ Unmarshal([]byte) error }

// peek decodes as much of a body as it can. Refusing a bad one is the server's business.
func peek(body []byte, into message) {
	if envelope, ok := bytes.CutPrefix(body, protobufMagic); ok {
		var unknown runtime.Unknown
		_ = unknown.Unmarshal(envelope)
		_ = into.Unmarshal(unknown.Raw)
	} else {
		_ = json.Unmarshal(body, into)
	}
}

// named is the little of an object that the engine reads.
type named struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
}

func (n *named) Unmarshal(data []byte) error {
	var object metav1.PartialObjectMetadata
	err := object.Unmarshal(data)
	n.Metadata.Namespace, n.Metadata.Name = object.Namespace, object.Name
	return err
}

// namesOf reads the names of an encoded object.
func namesOf(body []byte) (namespace, name string) {
	var object named
	peek(body, &object)
	return object.Metadata.Namespace, object.Metadata.Name
}

// framedObject returns the encoded object in one event of a watch.
func framedObject(frame []byte) []byte {
	const lengthPrefix = 4 // of a protobuf frame
	var event metav1.WatchEvent
	if json.Unmarshal(frame, &event) != nil && len(frame) > lengthPrefix {
		_ = event.Unmarshal(frame[lengthPrefix:])
	}
	return event.Object.Raw
}

// isDryRun looks in the body too, which is where a deletion has its options.
func isDryRun(request *apiserver.Request) bool {
	options := &metav1.DeleteOptions{}
	switch {
	case request.Subresource == "eviction":
		peek(request.Body, &policyv1.Eviction{DeleteOptions: options})
	case request.Verb == "delete" || request.Verb == "deletecollection":
		peek(request.Body, options)
	}
	return len(options.DryRun) > 0 || request.Query.Has("dryRun")
}
