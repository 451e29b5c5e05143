package page

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

const sec = time.Second

// A script writes a trace by hand, in any order of time.
type script struct {
	description string
	events      []*trace.Event
	reconciles  int64
}

func (s *script) add(at time.Duration, e trace.Event) *script {
	e.At, e.Actor = at, "manager-0"
	s.events = append(s.events, &e)
	return s
}

func (s *script) converged(at time.Duration, value float64) *script {
	return s.add(at, trace.Event{Type: trace.TypeCheck, Name: "converged", Value: value})
}

func (s *script) enqueue(at time.Duration, name string, cause trace.Cause, delay time.Duration) *script {
	return s.add(at, trace.Event{Type: trace.TypeEnqueue, Controller: "widgets", Object: trace.Ref{Name: name}, Cause: cause, Delay: delay})
}

// reconcile adds one with the events inside it, each at its own time.
func (s *script) reconcile(from, to time.Duration, name string, outcome trace.Outcome, inside ...trace.Event) *script {
	s.reconciles++
	e := trace.Event{Type: trace.TypeReconcileStart, Controller: "widgets", Object: trace.Ref{Name: name}, Reconcile: s.reconciles}
	s.add(from, e)
	for _, inner := range inside {
		inner.Reconcile = s.reconciles
		s.add(inner.At, inner)
	}
	e.Type, e.Outcome = trace.TypeReconcileEnd, &outcome
	return s.add(to, e)
}

func call(began, ends, throttled time.Duration) trace.Event {
	return trace.Event{At: began, Type: trace.TypeCall, Call: &trace.Call{Service: "dns", Operation: "Put", Status: 200, Began: began, Ends: ends, Throttled: throttled}}
}

func (s *script) until(end time.Duration) []byte {
	slices.SortStableFunc(s.events, func(a, b *trace.Event) int { return int(a.At - b.At) })
	var file bytes.Buffer
	w := trace.NewWriter(&file)
	w.Write(&trace.Event{Type: trace.TypeRun, Run: &trace.Run{APIVersion: trace.APIVersion, Description: s.description, Duration: end}})
	w.Write(&trace.Event{Type: trace.TypeManagerStart, Actor: "manager-0"})
	for _, e := range s.events {
		w.Write(e)
	}
	w.Write(&trace.Event{Type: trace.TypeEnd, At: end})
	_ = w.Flush() // into memory
	return file.Bytes()
}

func tell(t *testing.T, file []byte, limit limits) *story {
	t.Helper()
	s, err := readStory(bytes.NewReader(file), &sim.Result{}, limit)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func tracesOf(files ...[]byte) Traces {
	return func(run int) (io.ReadCloser, error) {
		if run >= len(files) || files[run] == nil {
			return nil, nil
		}
		return io.NopCloser(bytes.NewReader(files[run])), nil
	}
}
