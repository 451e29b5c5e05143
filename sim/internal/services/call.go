package services

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// ErrLostReply is the timeout that a caller sees in the place of a lost reply.
var ErrLostReply = network.ErrLostReply

// refusal is the error of a Call that a rate limit or a fault refused.
type refusal struct {
	service, operation string
	status             int
}

func (e *refusal) Error() string {
	return fmt.Sprintf("%s %s: %d %s", e.service, e.operation, e.status, http.StatusText(e.status))
}

// StatusCode returns the HTTP status.
func (e *refusal) StatusCode() int { return e.status }

// exchange is one call of a service: by HTTP if request is set, and else by Env.Call.
type exchange struct {
	all             *Services
	name, operation string
	service         *Service
	request         *http.Request
	body            []byte

	response *http.Response
	err      error
}

// Call stands in front of a hand-written fake. It blocks the calling goroutine.
func (all *Services) Call(ctx context.Context, from *network.Peer, service, operation string) error {
	if service == "" || operation == "" {
		return all.kernel.Unmodelled("an Env.Call without the name of a service and an operation")
	}
	call := &exchange{all: all, name: service, operation: operation}
	if err := from.Send(ctx, &network.Call{Exchange: call, What: service + " " + operation, CallerServes: true}); err != nil {
		return err
	}
	return call.err
}

// Host returns a service as the network reaches it.
func (all *Services) Host(service string) network.Host { return host{all, service} }

type host struct {
	all  *Services
	name string
}

func (h host) RoundTrip(from *network.Peer, request *http.Request) (*http.Response, error) {
	call := &exchange{all: h.all, name: h.name, request: request.Clone(context.Background())}
	if request.Body != nil {
		var err error
		if call.body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	what := h.name + " " + request.Method + " " + request.URL.String()
	if err := from.Send(request.Context(), &network.Call{Exchange: call, What: what, Body: call.body}); err != nil {
		return nil, err
	}
	if call.err != nil {
		return nil, call.err
	}
	call.response.Request = request
	return call.response, nil
}

// incoming returns the request as a server gets it, with a body yet to be read.
func (c *exchange) incoming() *http.Request {
	request := c.request.Clone(context.Background())
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body))
	request.Host, request.URL.Path = cmp.Or(request.Host, request.URL.Host), cmp.Or(request.URL.Path, "/")
	request.RequestURI = request.URL.RequestURI()
	return request
}

func (c *exchange) Describe(e *trace.Event) chance.Delay {
	c.service = c.all.Get(c.name)
	if c.request != nil {
		request := c.incoming()
		c.operation, e.Call.Path = c.service.operation(request), request.URL.Path
	}
	e.Call.Service, e.Call.Operation = c.name, c.operation
	return c.service.begin(c.operation)
}

func (c *exchange) Serve(call *network.Call) {
	if retryAfter := c.service.admit(c.operation); retryAfter > 0 {
		c.refuseFor(call, http.StatusTooManyRequests, retryAfter)
		return
	}
	if call.Event.Call.Status = http.StatusOK; c.request == nil {
		return
	}
	var err error
	if c.response, err = c.service.serve(c.incoming()); err != nil { //nolint:bodyclose // it is the caller's to close
		c.err = c.all.kernel.Unmodelled(err.Error())
		return
	}
	call.Event.Call.Status = c.response.StatusCode
}

func (c *exchange) Refuse(call *network.Call, status int) {
	var retryAfter time.Duration
	if status == http.StatusTooManyRequests {
		retryAfter = time.Second
	}
	c.refuseFor(call, status, retryAfter)
}

func (c *exchange) refuseFor(call *network.Call, status int, retryAfter time.Duration) {
	call.Event.Call.Status = status
	if c.request == nil {
		c.err = &refusal{c.name, c.operation, status}
	} else {
		c.response = c.service.refuse(c.incoming(), status, retryAfter) //nolint:bodyclose // it is the caller's to close
	}
}

func (c *exchange) LoseReply() { c.err = cmp.Or(c.err, ErrLostReply) }
