package engine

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
	"github.com/ctrlsim/ctrlsim/sim/internal/service"
)

// ErrLostReply is the timeout that a caller sees in the place of a lost reply.
var ErrLostReply error = lostReply{}

type lostReply struct{}

func (lostReply) Error() string   { return "timeout awaiting the reply" }
func (lostReply) Timeout() bool   { return true }
func (lostReply) Temporary() bool { return true }
func (lostReply) Unwrap() error   { return context.DeadlineExceeded }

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

// serviceCall is one call of a service: by HTTP if request is set, and else by Env.Call.
type serviceCall struct {
	run             *run
	name, operation string
	service         *service.Service
	request         *http.Request
	body            []byte

	response *http.Response
	err      error
}

// Call stands in front of a hand-written fake.
func (e *Env) Call(ctx context.Context, service, operation string) error {
	if service == "" || operation == "" {
		return e.run.unmodelled("an Env.Call without the name of a service and an operation")
	}
	call := &serviceCall{run: e.run, name: service, operation: operation}
	if err := e.fly(ctx, &flight{exchange: call, finishesBeforeCrash: true}, service+" "+operation, nil); err != nil {
		return err
	}
	return call.err
}

// serviceTransport takes an SDK's requests to a service.
type serviceTransport struct {
	env     *Env
	service string
}

func (t *serviceTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	call := &serviceCall{run: t.env.run, name: t.service, request: request.Clone(context.Background())}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if call.body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	what := t.service + " " + request.Method + " " + request.URL.String()
	if err := t.env.fly(request.Context(), &flight{exchange: call}, what, call.body); err != nil {
		return nil, err
	}
	if call.err != nil {
		return nil, call.err
	}
	call.response.Request = request
	return call.response, nil
}

// incoming returns the request as a server gets it, with a body yet to be read.
func (c *serviceCall) incoming() *http.Request {
	request := c.request.Clone(context.Background())
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body))
	request.Host, request.URL.Path = cmp.Or(request.Host, request.URL.Host), cmp.Or(request.URL.Path, "/")
	request.RequestURI = request.URL.RequestURI()
	return request
}

func (c *serviceCall) describe(e *trace.Event) chance.Delay {
	c.service = c.run.services.Get(c.name)
	if c.request != nil {
		request := c.incoming()
		c.operation, e.Call.Path = c.service.Operation(request), request.URL.Path
	}
	e.Call.Service, e.Call.Operation = c.name, c.operation
	return c.service.Begin(c.operation)
}

func (c *serviceCall) serve(f *flight) {
	if retryAfter := c.service.Admit(c.operation); retryAfter > 0 {
		c.refuseFor(f, http.StatusTooManyRequests, retryAfter)
		return
	}
	if f.event.Call.Status = http.StatusOK; c.request == nil {
		return
	}
	var err error
	if c.response, err = c.service.Serve(c.incoming()); err != nil { //nolint:bodyclose // it is the caller's to close
		c.err = c.run.unmodelled(err.Error())
		return
	}
	f.event.Call.Status = c.response.StatusCode
}

func (c *serviceCall) refuse(f *flight, status int) {
	var retryAfter time.Duration
	if status == http.StatusTooManyRequests {
		retryAfter = time.Second
	}
	c.refuseFor(f, status, retryAfter)
}

func (c *serviceCall) refuseFor(f *flight, status int, retryAfter time.Duration) {
	f.event.Call.Status = status
	if c.request == nil {
		c.err = &refusal{c.name, c.operation, status}
	} else {
		c.response = c.service.Refuse(c.incoming(), status, retryAfter) //nolint:bodyclose // it is the caller's to close
	}
}

func (c *serviceCall) loseReply() { c.err = cmp.Or(c.err, ErrLostReply) }
