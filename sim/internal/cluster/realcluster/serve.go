package realcluster

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/transport"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

var methods = map[string]string{
	"create": http.MethodPost, "post": http.MethodPost, "update": http.MethodPut, "patch": http.MethodPatch,
	"delete": http.MethodDelete, "deletecollection": http.MethodDelete,
}

// Serve sends a request. After a write it waits until the change has come back
// through a watch, so that changes are told in the order of their requests, and
// with their contexts.
func (c *Cluster) Serve(ctx context.Context, request *apiserver.Request) *apiserver.Response {
	_, writes := methods[request.Verb]
	if what := cannot(request, writes); what != "" {
		return refuse(request, what)
	}
	c.drain(c.life)
	response := c.send(request)
	if writes && response.Unmodelled == "" && response.Err == nil {
		if err := c.catchUp(ctx, request, response); err != nil {
			return refuse(request, err.Error())
		}
	}
	return response
}

func cannot(request *apiserver.Request, writes bool) string {
	switch group := request.Resource.Group; {
	case request.Header.Get("Authorization") != "" || request.Header.Get(transport.ImpersonateUserHeader) != "":
		return "a request with a token or an impersonation of its own"
	case writes && group == "apiextensions.k8s.io":
		return "changing a CustomResourceDefinition during a run"
	case writes && group == "admissionregistration.k8s.io" && strings.HasSuffix(request.Resource.Resource, "webhookconfigurations"):
		return "calling admission webhooks"
	}
	return ""
}

func refuse(request *apiserver.Request, what string) *apiserver.Response {
	response := apiserver.Failure(http.StatusNotImplemented, request)
	response.Unmodelled = what
	return response
}

func (c *Cluster) send(request *apiserver.Request) *apiserver.Response {
	ctx, cancel := context.WithCancel(c.life)
	method := http.MethodGet
	if other, ok := methods[request.Verb]; ok {
		method = other
	}
	httpRequest, err := http.NewRequestWithContext(ctx, method, c.host+request.URLPath()+"?"+request.Query.Encode(), bytes.NewReader(request.Body))
	var reply *http.Response
	if err == nil {
		for name, values := range request.Header {
			httpRequest.Header[name] = values
		}
		if request.User.Name != apiserver.Admin.Name {
			httpRequest.Header.Set(transport.ImpersonateUserHeader, request.User.Name)
			httpRequest.Header[transport.ImpersonateGroupHeader] = request.User.Groups
		}
		reply, err = c.client.Do(httpRequest) //nolint:bodyclose // ending ctx closes it
	}
	if err != nil {
		cancel()
		return refuse(request, fmt.Sprint("going on without its API server: ", err))
	}
	response := &apiserver.Response{Status: reply.StatusCode, Header: reply.Header}
	if request.Verb == "watch" && reply.StatusCode == http.StatusOK {
		seconds, _ := strconv.Atoi(request.Query.Get("timeoutSeconds"))
		response.Stop, response.Timeout = cancel, time.Duration(seconds)*time.Second
		go c.stream(reply, request.Watcher)
		return response
	}
	defer cancel()
	if response.Body, err = io.ReadAll(reply.Body); err != nil {
		return refuse(request, fmt.Sprint("going on without its API server: ", err))
	}
	decode(response)
	return response
}

// decode fills in what callers inside the simulator read instead of the body.
func decode(response *apiserver.Response) {
	if response.Status < http.StatusBadRequest {
		if json.Unmarshal(response.Body, &response.Object) != nil {
			if object, _, err := scheme.Codecs.UniversalDeserializer().Decode(response.Body, nil, nil); err == nil {
				response.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			}
		}
		return
	}
	status := &metav1.Status{Code: int32(response.Status), Message: string(response.Body)}
	_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(response.Body, nil, status) // a body that is no Status stands as the message
	response.Err = &apierrors.StatusError{ErrStatus: *status}
}

func (c *Cluster) stream(reply *http.Response, watcher func(apiserver.WatchEvent)) {
	reader := bufio.NewReader(reply.Body)
	lines := strings.HasPrefix(reply.Header.Get("Content-Type"), runtime.ContentTypeJSON)
	for {
		var frame []byte
		var err error
		if lines {
			frame, err = reader.ReadBytes('\n')
		} else {
			frame = make([]byte, reader.Size())
			var n int
			n, err = reader.Read(frame)
			frame = frame[:n]
		}
		c.Post(func() { watcher(apiserver.WatchEvent{Frame: frame, Last: err != nil}) })
		if err != nil {
			return
		}
	}
}
