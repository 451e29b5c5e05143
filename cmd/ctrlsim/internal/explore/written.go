package explore

import (
	"context"
	"slices"

	"github.com/ctrlsim/ctrlsim/sim"
)

// runAsWritten makes the very runs that `run` makes of a variant, on the
// scenario's own seed and on the first one. It gives the last result, and a find if that does not pass.
func (x *explorer) runAsWritten(ctx context.Context, variant string) (last *sim.Result, find *Find, err error) {
	job := x.Job
	job.Variant = variant
	for _, job.Seed = range slices.Compact([]int64{x.Seed, x.Job.Seed}) {
		outcome := x.Run(ctx, job)
		if outcome.Err != nil {
			return nil, nil, outcome.Err
		}
		if last = outcome.Result; !last.Passed {
			find = &Find{Result: last, Variant: variant, Seed: job.Seed, AsWritten: true}
			find.doc, err = newDocument(job, x.Outline)
			break
		}
	}
	return last, find, err
}
