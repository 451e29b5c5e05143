package explore

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/supervise"
	"github.com/ctrlsim/ctrlsim/sim"
)

// candidate is one run to try. Its slices are shared, and never modified.
type candidate struct {
	seed int64
	// scripted holds those of the scenario's own faults that stay in.
	scripted []scripted
	faults   []fault
	// single says that it is one of the survey's single faults.
	single bool
	// heal is the time that is added to the scenario's duration.
	heal time.Duration
}

// trial is a candidate that has been run.
type trial struct {
	candidate
	supervise.Outcome
	// cut says that the run was stopped, and shows nothing.
	cut bool
	// fired says, for each of the candidate's faults, whether it hit anything.
	fired []bool
	// derailed says that a step of the scenario found no target, as the faults had
	// changed the course of things. The scenario then need not converge.
	derailed bool
	// symptoms are the failed checks that count, or the kind of error.
	symptoms []string
	// symptom is the first of them, or empty if the run shows no failure.
	symptom string
}

// try runs a candidate for the scenario's own duration, which is enough for
// nearly all, and gives only a failing one the time to heal.
func (x *explorer) try(ctx context.Context, c candidate) trial {
	return x.confirm(ctx, x.run(ctx, c, ""))
}

func (x *explorer) confirm(ctx context.Context, t trial) trial {
	if t.symptom == "" || t.cut || x.Heal == 0 {
		return t
	}
	healed := t.candidate
	healed.heal = x.Heal
	return x.run(ctx, healed, "")
}

func (x *explorer) run(ctx context.Context, c candidate, traceFile string) trial {
	t := trial{candidate: c}
	data, err := encode(x.doc.render(c))
	if err != nil {
		t.Err = err
	} else {
		job := x.Job
		// The lines in an error are those of the edited text, which the name should say.
		job.Source.File += " (as explored)"
		job.Source.Data, job.Seed, job.Set, job.Trace = data, c.seed, nil, traceFile
		t.Outcome = x.Run(ctx, job)
	}
	if t.Err != nil {
		line, _, _ := strings.Cut(t.Err.Error(), "\n")
		t.cut, t.symptoms = ctx.Err() != nil, []string{digits.ReplaceAllString(line, "")}
	} else {
		t.judge(x.doc.steps(c))
	}
	if len(t.symptoms) > 0 {
		t.symptom = t.symptoms[0]
	}
	return t
}

var digits = regexp.MustCompile(`\d+`)

// judge reads a result. The candidate's faults follow the scenario's own steps in the timeline.
func (t *trial) judge(ownSteps int) {
	var failed []string
	t.fired = slices.Repeat([]bool{true}, len(t.faults))
	for _, check := range t.Result.Checks {
		step, isStep := stepOf(check.Name)
		switch {
		case check.Passed:
		case isStep && step >= ownSteps:
			t.fired[step-ownSteps] = false
		case isStep && len(t.faults) > 0:
			t.derailed = true
		default:
			failed = append(failed, check.Name)
		}
	}
	t.symptoms = slices.DeleteFunc(failed, func(name string) bool { return t.derailed && name == "converged" })
}

// told gives the result without the checks that are no part of the failure.
func (t trial) told() *sim.Result {
	if t.Result == nil {
		return nil
	}
	r := *t.Result
	r.Checks = slices.DeleteFunc(slices.Clone(r.Checks), func(c sim.Check) bool {
		return !c.Passed && !slices.Contains(t.symptoms, c.Name)
	})
	return &r
}

var stepCheck = regexp.MustCompile(`^(timeline|reactions)\[(\d+)\]`)

// stepOf gives the index of the timeline step that a check is about, or -1 for a reaction.
func stepOf(check string) (index int, ok bool) {
	match := stepCheck.FindStringSubmatch(check)
	if match == nil || match[1] == "reactions" {
		return -1, match != nil
	}
	index, err := strconv.Atoi(match[2])
	return index, err == nil
}
