package explore

import (
	"cmp"
	"context"
	"fmt"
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
	// putOff has steps of the timeline. Each comes later by heal, with all that follows it.
	putOff []int
}

// trial is a candidate that has been run.
type trial struct {
	candidate
	supervise.Outcome
	// cut says that the run was stopped, and shows nothing.
	cut bool
	// fired says, for each of the candidate's faults, whether it hit anything.
	fired []bool
	// missed has the scenario's own steps that had no effect, the earliest first.
	// Passing has those that do not count, as their target is there only for a while.
	missed, passing []int
	// hidden names the failed checks that are no part of the failure.
	hidden []string
	// symptoms are the failed checks that count, or the kind of error. A step
	// goes by its place in the user's file.
	symptoms []string
	// symptom is the first of them, or empty if the run shows no failure.
	symptom string
}

// try runs a candidate for the scenario's own duration, which is enough for
// nearly all, and gives only a failing one the time to heal.
func (x *explorer) try(ctx context.Context, c candidate) trial {
	t := x.run(ctx, c, "")
	if t.symptom == "" || t.cut || x.Heal == 0 || x.doc.asWritten(c) {
		return t
	}
	c.heal = x.Heal
	return x.awaitTargets(ctx, x.run(ctx, c, ""))
}

// awaitTargets tells a controller that was late for a step from one that has
// lost the step's target, by putting the step off until the faults are over.
func (x *explorer) awaitTargets(ctx context.Context, t trial) trial {
	// Putting steps off must not hide an invariant that has been broken.
	for len(t.missed) > 0 && !slices.ContainsFunc(t.symptoms, x.doc.isInvariant) {
		step := t.missed[0]
		if slices.ContainsFunc(t.putOff, func(earlier int) bool { return x.doc.follows(earlier, step) }) {
			break
		}
		later := t.candidate
		later.putOff = append(slices.Clone(later.putOff), step)
		control := later
		control.faults = nil
		passing := t.passing
		if x.run(ctx, control, "").symptom == "" {
			t = x.run(ctx, later, "")
		} else {
			// The scenario needs the step at its time. All its other checks still count.
			passing = append(passing, step)
		}
		if t.passing = passing; t.Err == nil {
			t.judge(x.doc)
		}
	}
	t.cut = t.cut || ctx.Err() != nil
	return t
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
		t.cut, t.symptom = ctx.Err() != nil, digits.ReplaceAllString(line, "")
		t.symptoms = []string{t.symptom}
	} else {
		t.judge(x.doc)
	}
	return t
}

var digits = regexp.MustCompile(`\d+`)

// judge reads a result. The candidate's faults follow the scenario's own steps in the timeline.
func (t *trial) judge(d *document) {
	own := d.kept("timeline", t.candidate)
	t.fired = slices.Repeat([]bool{true}, len(t.faults))
	t.symptom, t.symptoms, t.missed, t.hidden = "", nil, nil, nil
	for _, check := range t.Result.Checks {
		step, isStep := stepOf(check.Name)
		switch {
		case check.Passed:
		case !isStep:
			t.symptoms = append(t.symptoms, check.Name)
		case step >= len(own):
			t.fired[step-len(own)], t.hidden = false, append(t.hidden, check.Name)
		case slices.Contains(t.passing, own[step]):
			t.hidden = append(t.hidden, check.Name)
		default:
			t.symptoms, t.missed = append(t.symptoms, stepName(own[step])), append(t.missed, own[step])
		}
	}
	slices.SortFunc(t.missed, func(a, b int) int { return cmp.Or(cmp.Compare(d.times[a], d.times[b]), cmp.Compare(a, b)) })
	if len(t.symptoms) > 0 {
		t.symptom = t.symptoms[0]
	}
}

// told gives the result without the checks that are no part of the failure.
func (t trial) told() *sim.Result {
	if t.Result == nil {
		return nil
	}
	r := *t.Result
	r.Checks = slices.DeleteFunc(slices.Clone(r.Checks), func(c sim.Check) bool {
		return slices.Contains(t.hidden, c.Name)
	})
	return &r
}

var stepCheck = regexp.MustCompile(`^timeline\[(\d+)\]`)

func stepName(index int) string { return fmt.Sprintf("timeline[%d]", index) }

// stepOf gives the index of the timeline step that a check is about.
func stepOf(check string) (index int, ok bool) {
	match := stepCheck.FindStringSubmatch(check)
	if match == nil {
		return 0, false
	}
	index, err := strconv.Atoi(match[1])
	return index, err == nil
}
