package engine

import (
	"encoding/json"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// message is a type with generated protobuf code.
type message interface{ Unmarshal([]byte) error }

// peek decodes as much of a body as it can. Refusing a bad one is the server's business.
func peek(body []byte, into message) {
	if _, raw, err := wire.Unwrap(body); err == nil {
		_ = into.Unmarshal(raw)
	} else {
		_ = json.Unmarshal(body, into)
	}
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
