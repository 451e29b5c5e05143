package sim

import (
	"net/http"
	"time"
)

// Service models something outside the cluster that speaks HTTP. The simulator
// puts the scenario's latency, rate limits and faults in front of it.
//
// Its methods are called one at a time, on virtual time, and must not block. A
// model whose state changes as time passes works that out from time.Now when it
// is asked, and may add the method
//
//	NextChange() time.Time
//
// which gives the next such moment, or the zero time, so that measures see the
// change when it happens. A model that adds
//
//	Operations() []string
//
// has the operations that a scenario names checked against that list.
type Service interface {
	// ServeHTTP answers a request. To refuse one that it does not model, it
	// answers 501 with the reason as the body, which stops the run.
	http.Handler
	// Operation names what a request asks for. It may read the body.
	Operation(r *http.Request) string
	// Configure takes the scenario's `settings`, at the start and at each `set`.
	// The decode function fills a struct by its JSON names, and leaves fields
	// that are not given as they were.
	Configure(decode func(into any) error) error
	// WriteError answers r with an HTTP status, as the real service words it.
	// For a rate limit the status is 429 and retryAfter is above zero.
	WriteError(w http.ResponseWriter, r *http.Request, status int, retryAfter time.Duration)
	// State gives the numbers that `state` measures read. It always has the same keys.
	State() map[string]float64
}
