package page

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/reports/internal/page/pagetest"
	"github.com/ctrlsim/ctrlsim/sim"
)

func TestTheObjectOfAFailureHasItsStoryWhereOthersHaveNoRoom(t *testing.T) {
	s := new(pagetest.Script)
	for i := range 10 {
		s.Add(time.Duration(i)*sec, trace.Event{Type: trace.TypeChange, Object: trace.Ref{Kind: "Pod", Name: fmt.Sprint(i)}, Change: &trace.Change{Op: "created"}})
	}
	limit := limitsFor(1)
	limit.objects, limit.events = 2, 5
	run := &sim.Result{Checks: []sim.Check{{Suspects: []sim.Suspect{{Object: "Pod 9"}}}}}
	told, err := readStory(bytes.NewReader(s.Until(time.Minute)), run, limit)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, o := range told.Objects {
		names = append(names, o.Object)
	}
	if !slices.Equal(names, []string{"Pod 9", "Pod 0", "Pod 1"}) || !slices.Contains(told.Notes, "7 objects have no story here; `ctrlsim explain` tells it.") {
		t.Errorf("there are stories of %q, and the notes %q", names, told.Notes)
	}
}
