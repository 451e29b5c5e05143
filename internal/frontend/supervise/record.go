package supervise

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim"
)

// recordVariable marks a child, and names the file to which it appends its
// records. Its standard streams belong to the controller.
const recordVariable = "CTRLSIM_RECORDS"

// order is what a child reads from its standard input.
type order struct {
	Job Job
	// Built has the programs that the parent has built, by validating the job.
	Built gobuild.Built
	// Diagnose asks where the process exits.
	Diagnose bool
	// TunedGC says that GOGC is the supervisor's choice and not the user's.
	TunedGC bool
}

// record is one JSON value that a child writes. A bare line feed between them
// says that the run has moved on.
type record struct {
	// Reconcile begins, with Doing, or ends, without. Only a diagnosis has these.
	Reconcile int64  `json:",omitempty"`
	Doing     string `json:",omitempty"`

	// Done marks the completion record. Without it no exit code means success.
	Done     bool            `json:",omitempty"`
	Result   *sim.Result     `json:",omitempty"`
	EndState *endstate.State `json:",omitempty"`
	Error    string          `json:",omitempty"`
	BadInput bool            `json:",omitempty"`
	// StartupLines is that of the Result, whose JSON leaves it out.
	StartupLines []int `json:",omitempty"`
}

func completion(result *sim.Result, err error) record {
	if err != nil {
		return record{Done: true, Error: err.Error(), BadInput: errors.Is(err, sim.ErrBadInput)}
	}
	done := record{Done: true, Result: result}
	if result != nil {
		done.StartupLines = result.StartupLines
	}
	return done
}

func (r record) outcome() (*sim.Result, error) {
	switch {
	case r.BadInput:
		return nil, input.Errorf("%s", r.Error)
	case r.Result == nil:
		return nil, errors.New(r.Error)
	}
	r.Result.StartupLines = r.StartupLines
	return r.Result, nil
}

// readRecords returns the completion record, if there is a whole one, and the
// reconciles that began and did not end.
func readRecords(f *os.File) (last record, inProgress []string) {
	open := map[int64]string{}
	decoder := json.NewDecoder(io.NewSectionReader(f, 0, 1<<62))
	for {
		var r record
		if decoder.Decode(&r) != nil {
			return record{}, slices.Sorted(maps.Values(open))
		}
		switch {
		case r.Done:
			return r, nil
		case r.Doing != "":
			open[r.Reconcile] = r.Doing
		default:
			delete(open, r.Reconcile)
		}
	}
}
