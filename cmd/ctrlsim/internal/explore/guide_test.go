package explore

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
)

// The controller deletes a Node only after an error from its service, and a crash at that call is its end.
func TestALeadGetsFaultsOnTheCallsThatOnlyItMakes(t *testing.T) {
	withRecovery := func(s *Search) {
		run := s.Run
		s.Run = func(ctx context.Context, job supervise.Job) supervise.Outcome {
			outcome := run(ctx, job)
			outcome.EndState = &endstate.State{Marks: []uint64{1}}
			if !strings.Contains(string(job.Source.Data), "operation: Lookup, error: 500, times: 1") {
				return outcome
			}
			if outcome.EndState.Marks = []uint64{1, 2}; job.Trace != "" {
				r := newRecording()
				r.write(3*time.Second, 1, "delete", "Node/a")
				outcome.Err = errors.Join(r.Flush(), os.WriteFile(job.Trace, r.text.Bytes(), 0o600))
			}
			return outcome
		}
	}
	fails := func(text string) []string { return when(strings.Contains(text, "name: a, crash: after"), "safe") }
	want := []string{"crash after call 1 of delete Node a, down for 10s"}
	for _, parallel := range []int{1, 5} {
		report := search(t, parallel, 60, fails, withRecovery)
		if report.Find == nil || !slices.Equal(report.Find.Faults, want) || report.Further > 8 || report.Novel != 1 {
			t.Errorf("got %+v with %+v", report, report.Find)
		}
	}
}

func TestStepsWaitForTheControllerToGetOverAFault(t *testing.T) {
	d := &document{duration: time.Hour, times: []time.Duration{0, time.Minute, 2 * time.Minute, 3 * time.Minute, 9 * time.Minute}}
	crash := fault{kind: crashAfter, at: 61 * time.Second}
	if got := d.pausesFor([]fault{crash}, time.Hour); !slices.Equal(got, []pause{{2 * time.Minute, time.Hour}}) {
		t.Errorf("after a crash: %v", got)
	}
	stale := fault{kind: staleCache, at: 90 * time.Second, span: time.Minute}
	c := course{pauses: d.pausesFor([]fault{stale}, time.Hour)}
	if !slices.Equal(c.pauses, []pause{{2 * time.Minute, 10 * time.Minute}, {3 * time.Minute, 10 * time.Minute}}) || c.move(stale).span != 11*time.Minute {
		t.Errorf("under a stale cache: %v, %+v", c.pauses, c.move(stale))
	}
}
