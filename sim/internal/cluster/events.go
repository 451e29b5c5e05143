package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

var hostName = sync.OnceValues(os.Hostname)

// dropHostName takes the machine's name out of an Event's reportingInstance.
func dropHostName(request *apiserver.Request) {
	host, _ := hostName()
	if !bytes.Contains(request.Body, []byte("-"+host)) {
		return
	}
	if event := readEvent(request); event["reportingInstance"] == fmt.Sprint(event["reportingController"], "-", host) {
		event["reportingInstance"] = fmt.Sprint(event["reportingController"], "-", UserAgent)
		rewriteEvent(request, event)
	}
}

// renameEvent keeps apart two Events of one moment. Recorders name an Event by
// the nanosecond, which in production never repeats.
func (e *endpoint) renameEvent(request *apiserver.Request, name string) string {
	const remembered = 10_000
	if len(e.eventNames) > remembered {
		e.eventNames = map[string]int{}
	}
	key := request.Namespace + "/" + name
	e.eventNames[key]++
	if n := e.eventNames[key]; n > 1 && recorderName.MatchString(name) {
		event := readEvent(request)
		if metadata, ok := event["metadata"].(map[string]any); ok {
			name = fmt.Sprintf("%s%x", name, n)
			metadata["name"] = name
			rewriteEvent(request, event)
		}
	}
	return name
}

var recorderName = regexp.MustCompile(`\.[0-9a-f]{15,16}$`)

// readEvent returns nil for a body that it cannot read.
func readEvent(request *apiserver.Request) (event apiserver.Object) {
	if !wire.IsProtobuf(request.Body) {
		_ = json.Unmarshal(request.Body, &event)
	} else if typed, err := runtime.Decode(protobuf.NewSerializer(catalog.Scheme(), catalog.Scheme()), request.Body); err == nil {
		event = wire.Members(typed, nil)
	}
	return event
}

func rewriteEvent(request *apiserver.Request, event apiserver.Object) {
	if wire.IsProtobuf(request.Body) {
		request.Header = request.Header.Clone()
		request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	request.Body = wire.Marshal(event)
}
