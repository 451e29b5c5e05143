// Package pagetest writes traces by hand, for the tests of the page with and without a browser.
package pagetest

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// A Script writes a trace by hand, in any order of time.
type Script struct {
	Description string
	events      []*trace.Event
	reconciles  int64
}

// Add adds an event of the manager.
func (s *Script) Add(at time.Duration, e trace.Event) *Script {
	e.At, e.Actor = at, "manager-0"
	s.events = append(s.events, &e)
	return s
}

// Converged adds a change of the check `converged`.
func (s *Script) Converged(at time.Duration, value float64) *Script {
	return s.Add(at, trace.Event{Type: trace.TypeCheck, Name: "converged", Value: value})
}

// Enqueue adds a request to the queue.
func (s *Script) Enqueue(at time.Duration, name string, cause trace.Cause, delay time.Duration) *Script {
	return s.Add(at, trace.Event{Type: trace.TypeEnqueue, Controller: "widgets", Object: trace.Ref{Name: name}, Cause: cause, Delay: delay})
}

// Reconcile adds one with the events inside it, each at its own time.
func (s *Script) Reconcile(from, to time.Duration, name string, outcome trace.Outcome, inside ...trace.Event) *Script {
	s.reconciles++
	e := trace.Event{Type: trace.TypeReconcileStart, Controller: "widgets", Object: trace.Ref{Name: name}, Reconcile: s.reconciles}
	s.Add(from, e)
	for _, inner := range inside {
		inner.Reconcile = s.reconciles
		s.Add(inner.At, inner)
	}
	e.Type, e.Outcome = trace.TypeReconcileEnd, &outcome
	return s.Add(to, e)
}

// Call is a call to a service, for the inside of a reconcile.
func Call(began, ends, throttled time.Duration) trace.Event {
	return trace.Event{At: began, Type: trace.TypeCall, Call: &trace.Call{Service: "dns", Operation: "Put", Status: 200, Began: began, Ends: ends, Throttled: throttled}}
}

// Until ends the run, and gives its trace.
func (s *Script) Until(end time.Duration) []byte {
	slices.SortStableFunc(s.events, func(a, b *trace.Event) int { return int(a.At - b.At) })
	var file bytes.Buffer
	w := trace.NewWriter(&file)
	w.Write(&trace.Event{Type: trace.TypeRun, Run: &trace.Run{APIVersion: trace.APIVersion, Description: s.Description, Duration: end, Caches: true}})
	w.Write(&trace.Event{Type: trace.TypeManagerStart, Actor: "manager-0"})
	for _, e := range s.events {
		w.Write(e)
	}
	w.Write(&trace.Event{Type: trace.TypeEnd, At: end})
	_ = w.Flush() // into memory
	return file.Bytes()
}

// TracesOf gives each run the file in its place, if there is one.
func TracesOf(files ...[]byte) func(run int) (io.ReadCloser, error) {
	return func(run int) (io.ReadCloser, error) {
		if run >= len(files) || files[run] == nil {
			return nil, nil
		}
		return io.NopCloser(bytes.NewReader(files[run])), nil
	}
}

// Busy has four events for each of n reconciles, one a second, over 2,000 objects.
func Busy(n int) []byte {
	s := new(Script)
	for i := range n {
		at, name := time.Duration(i)*time.Second, fmt.Sprint("w-", i%2000)
		s.Enqueue(at, name, trace.CauseWatch, 0).Reconcile(at, at+time.Second/2, name, trace.Outcome{}, Call(at, at+time.Second/2, 0))
		s.Add(at, trace.Event{Type: trace.TypeSample, Name: "ready", Value: float64(i % 97)})
	}
	return s.Until(time.Duration(n) * time.Second)
}
