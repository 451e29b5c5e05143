package explore_test

import (
	"net/http"
	"time"
)

// buckets is a model of a service that keeps what is put until it is deleted.
type buckets map[string]bool

func (b buckets) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	if b[r.URL.Path] = true; r.Method == http.MethodDelete {
		delete(b, r.URL.Path)
	}
}

func (buckets) Operation(r *http.Request) string { return r.Method }

func (buckets) Configure(func(any) error) error { return nil }

func (buckets) WriteError(w http.ResponseWriter, _ *http.Request, status int, _ time.Duration) {
	w.WriteHeader(status)
}

func (b buckets) State() map[string]float64 { return map[string]float64{"buckets": float64(len(b))} }
