package sim

import (
	"context"
	"net/http"

	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
)

// ErrLostReply matches, by errors.Is, the error of a Call that reached the
// service though its caller sees a timeout. A fake should then do its work, and
// return the error all the same.
var ErrLostReply = services.ErrLostReply

// Env is one manager's view of the run. When that manager is killed, its calls fail.
type Env struct{ env *run.Env }

// Config fills into from the scenario's `config`, by its JSON names, and leaves
// fields that are not given as they were. A time.Duration or metav1.Duration
// takes a duration such as "90s". An unknown key is bad input, and stops the run.
func (e *Env) Config(into any) error { return e.env.Config(into) }

// Call is for hand-written fakes: it takes the scenario's latency, counts the
// attempt, and returns an error if a rate limit or a fault refuses it. That
// error has a method StatusCode() int, which gives the HTTP status.
func (e *Env) Call(ctx context.Context, service, operation string) error {
	return e.env.Call(ctx, service, operation)
}

// HTTPClient is for real SDKs. Whatever the URL, its requests reach the named
// service, through the same latency, limits, faults and counting as Call.
func (e *Env) HTTPClient(service string) *http.Client { return e.env.HTTPClient(service) }

// Jitter returns the next number of a seeded stream, above 0 and below 1. Each
// key has its own stream. It is for SDKs that take a back-off function and would
// otherwise use crypto/rand.
func (e *Env) Jitter(key string) float64 { return e.env.Jitter(key) }
