package diverge

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

func written(t *testing.T, events ...trace.Event) io.Reader {
	t.Helper()
	var b bytes.Buffer
	w := trace.NewWriter(&b)
	for _, e := range events {
		w.Write(&e)
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return &b
}

func TestFind(t *testing.T) {
	start := trace.Event{Seq: 1, Type: trace.TypeManagerStart, Actor: "manager-0"}
	write := func(name, value string) trace.Event {
		return trace.Event{
			Seq: 2, Type: trace.TypeChange, Object: trace.Ref{Kind: "ConfigMap", Name: name},
			Change: &trace.Change{Op: "created", New: map[string]any{"data": value}},
		}
	}
	wait := func(d time.Duration) trace.Event {
		return trace.Event{Seq: 2, Type: trace.TypeEnqueue, Cause: trace.CauseRequeueAfter, Delay: d}
	}
	for cause, pair := range map[string][2]trace.Event{
		"different objects": {write("a", "x"), write("b", "x")},
		"another order":     {write("a", "x,y"), write("a", "y,x")},
		"different values":  {write("a", "x"), write("a", "y")},
		"different times":   {wait(time.Hour), wait(time.Hour + 1)},
		"different things":  {wait(time.Second), write("a", "x")},
	} {
		fork, err := Find(written(t, start, pair[0]), written(t, start, pair[1]))
		if err != nil || fork == nil {
			t.Fatalf("%s: got %v, %v", cause, fork, err)
		}
		if fork.Seq != 2 || len(fork.Before) != 1 || fork.First == fork.Second || !strings.Contains(fork.Cause, cause) {
			t.Errorf("%s: got %+v", cause, fork)
		}
	}
	log := trace.Event{Seq: 1, Type: trace.TypeLog, Message: "0xc000123"}
	if fork, err := Find(written(t, start, log, wait(1)), written(t, start, wait(1))); fork != nil || err != nil {
		t.Errorf("a log line made a difference: %+v, %v", fork, err)
	}
}
