package kernel_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
)

func newStream(k *kernel.Kernel, w io.Writer) *kernel.Stream {
	s := kernel.NewStream(k, w)
	s.Judge = func(*trace.Event) error { return nil }
	s.Logs = func() []*trace.Event { return nil }
	s.Culprit = func() string { return "" }
	return s
}

func step(message string) *trace.Event { return &trace.Event{Type: trace.TypeStep, Message: message} }

func TestTheWrittenTrace(t *testing.T) {
	var written strings.Builder
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		s := newStream(k, &written)
		var logs []*trace.Event
		log := func(text string) { logs = append(logs, &trace.Event{Type: trace.TypeLog, At: k.Now(), Message: text}) }
		s.Logs = func() (lines []*trace.Event) { lines, logs = logs, nil; return lines }
		s.Emit(step("first"))
		k.After(time.Second, func() {
			log("before the read")
			s.Traced().Note(&trace.Event{Type: trace.TypeRead})
			log("before the second")
			s.Emit(step("second"))
			s.End()
			log("after the end")
			s.Emit(step("after the end"))
			s.Note(&trace.Event{Type: trace.TypeRead})
			k.StopOn(s.Flush())
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	golden.File(t, "testdata/trace.jsonl", written.String())
}

func TestTheHashSaysWhatHappenedAndNotWhoLooked(t *testing.T) {
	hash := func(w io.Writer, at time.Duration, messages ...string) (sum string) {
		err := kerneltest.Play(t, func(k *kernel.Kernel) {
			s := newStream(k, w)
			k.At(at, func() {
				for _, message := range messages {
					if s.Emit(step(message)); s.Traced() != nil {
						s.Record(&trace.Event{Type: trace.TypeSample})
						s.Note(&trace.Event{Type: trace.TypeRead})
					}
				}
			})
			k.At(time.Minute, func() { sum = s.End() })
		})
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	plain := hash(nil, 0, "a", "b")
	if traced := hash(io.Discard, 0, "a", "b"); traced != plain {
		t.Errorf("a trace changed the hash from %s to %s", plain, traced)
	}
	for change, other := range map[string]string{"order": hash(nil, 0, "b", "a"), "time": hash(nil, 1, "a", "b"), "number": hash(nil, 0, "a")} {
		if other == plain {
			t.Errorf("the %s of events does not change the hash", change)
		}
	}
}

func TestAnErrorOfTheJudgeStopsTheRun(t *testing.T) {
	bad := errors.New("no such key")
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		s := newStream(k, nil)
		s.Judge = func(*trace.Event) error { return bad }
		s.Emit(step(""))
	})
	if !errors.Is(err, bad) {
		t.Errorf("got %v", err)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestATraceThatCannotBeWrittenIsAnError(t *testing.T) {
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		s := newStream(k, fullDisk{})
		s.Emit(step(""))
		k.StopOn(s.Flush())
	})
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}

// docs/engine.md promises 50,000 events in one virtual millisecond, plus 100 for each object.
func TestWhereABusyRunBecomesOneThatSpins(t *testing.T) {
	for _, c := range []struct {
		objects, events int
		pause           time.Duration
		spins           bool
	}{
		{events: 49_999, pause: time.Millisecond},
		{events: 25_000, pause: time.Millisecond - 1, spins: true},
		{objects: 2, events: 50_199, pause: time.Millisecond},
		{objects: 2, events: 50_200, pause: time.Millisecond, spins: true},
	} {
		err := kerneltest.Play(t, func(k *kernel.Kernel) {
			s := newStream(k, nil)
			for range c.objects {
				s.Emit(&trace.Event{Type: trace.TypeChange, Actor: "manager-0", Change: &trace.Change{Op: "created"}})
			}
			burst := func() {
				e := &trace.Event{Type: trace.TypeSample}
				for range c.events {
					s.Emit(e)
				}
			}
			k.At(time.Second, burst)
			k.At(time.Second+c.pause, burst)
		})
		if (err != nil) != c.spins {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
