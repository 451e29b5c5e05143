package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/diverge"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/sim"
)

// repeatsCheck is the check that --verify adds to a run that does not repeat.
const repeatsCheck = "repeats"

// runTwice makes a run that writes a trace, and then a second to hold against it.
func runTwice(ctx context.Context, job supervise.Job) supervise.Outcome {
	first := supervise.Run(ctx, job)
	if first.Err != nil {
		return first
	}
	again := job
	again.Trace, again.Dump = job.Trace+".again", ""
	defer func() { _ = os.Remove(again.Trace) }()
	second := supervise.Run(ctx, again)
	if second.Err != nil {
		second.Err = fmt.Errorf("the first run finished, but not the second: %w", second.Err)
		return second
	}
	if reflect.DeepEqual(first.Result, second.Result) {
		return first
	}
	check, err := difference(job.Trace, again.Trace, first.Result, second.Result)
	if err != nil {
		return supervise.Outcome{Err: err}
	}
	first.Result.Passed, first.Result.Checks = false, append(first.Result.Checks, check)
	return first
}

func difference(firstTrace, secondTrace string, first, second *sim.Result) (sim.Check, error) {
	check := sim.Check{Name: repeatsCheck, Expected: "a second run with the same seed gives the same trace"}
	a, err := os.Open(firstTrace)
	if err != nil {
		return check, err
	}
	defer a.Close()
	b, err := os.Open(secondTrace)
	if err != nil {
		return check, err
	}
	defer b.Close()
	fork, err := diverge.Find(a, b)
	if err != nil {
		return check, err
	}
	if fork == nil {
		x, errX := json.Marshal(first)
		y, errY := json.Marshal(second)
		x1, y1 := diverge.Excerpts(string(x), string(y))
		check.Message = fmt.Sprintf("the traces read alike, but the results differ\nfirst:  %s\nsecond: %s\n"+
			"likely cause: a Secret's value, which traces hide, or a metric comes from chance or the real clock", x1, y1)
		return check, errors.Join(errX, errY)
	}
	check.AtSeconds, check.Events = new(fork.At.Seconds()), fork.Before
	check.Message = fmt.Sprintf("event %d is the first that differs\nfirst:  %s\nsecond: %s\nlikely cause: %s", fork.Seq, fork.First, fork.Second, fork.Cause)
	if first.Build == "plain" {
		check.Message += "\nthe patched build, from `ctrlsim go build`, fixes the order of maps and of select, and seeds math/rand/v2"
	}
	return check, nil
}
