package explore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// candidate is one run to try. Its slices are shared, and never modified.
type candidate struct {
	seed int64
	// scripted holds those of the scenario's own faults that stay in.
	scripted []scripted
	faults   []fault
	// role and place say where it stands in the plan.
	role  role
	place int
	// heal is the time that is added to the scenario's duration.
	heal time.Duration
	// putOff has steps of the timeline. Each comes later by heal, with all that follows it.
	putOff []int
	course
	// fresh takes the lag from watch events, and later puts the clock forward.
	fresh bool
	later time.Duration
	// checks are added to the scenario's expectations.
	checks []endCheck
	// controls has the end states that the checks were drawn from.
	controls []*endstate.State
}

type role int

const (
	unplanned role = iota
	atPoint
	atRepeat
	beyondPoints
)

// trial is a candidate that has been run.
type trial struct {
	candidate
	supervise.Outcome
	// cut says that the run was stopped, and shows nothing.
	cut bool
	// fired says, for each of the candidate's faults, whether it hit anything.
	fired []bool
	// missed has the scenario's own steps that had no effect, the earliest first.
	missed []int
	// excused names the failed checks that say nothing of the controller: steps whose
	// target is there only for a while, and expectations that a longer run outgrows.
	excused []string
	// hidden names the failed checks that are no part of the failure.
	hidden []string
	// symptoms are the failed checks that count, or the kind of error. A step
	// goes by its place in the user's file.
	symptoms []string
	// doubts are differences in the end state that are no find.
	doubts []string
	// symptom is the first of them, or empty if the run shows no failure.
	symptom string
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
		job.EndState = x.oracle.request
		if t.Outcome = x.Run(ctx, job); t.EndState != nil {
			t.EndState.Fresh = c.fresh
		}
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

// surveyed runs a candidate with a trace. The survey is nil if the run could not finish.
func (x *explorer) surveyed(ctx context.Context, c candidate) (trial, *survey, error) {
	path := filepath.Join(x.Scratch, "survey.jsonl")
	t := x.run(ctx, c, path)
	if t.Err != nil {
		return t, nil, t.Err
	}
	f, err := os.Open(path)
	if err != nil {
		return t, nil, err
	}
	defer f.Close()
	s, err := readSurvey(f, x.Outline.Knows)
	return t, s, err
}

var digits = regexp.MustCompile(`\d+`)

// judge reads a result.
func (t *trial) judge(d *document) {
	added := d.addedAt(t.candidate)
	own := d.places(t.candidate)
	t.fired = slices.Repeat([]bool{true}, len(t.faults))
	t.symptom, t.symptoms, t.missed, t.hidden = "", nil, nil, nil
	for _, check := range t.Result.Checks {
		step, isStep := stepOf(check.Name)
		switch {
		case check.Passed:
		case t.checks != nil && !t.isEndCheck(check.Name) && (!isStep || own[step] >= 0):
			t.hidden = append(t.hidden, check.Name) // it has passed on the scenario's own course
		case !isStep && slices.Contains(t.excused, check.Name), !d.asWritten(t.candidate) && strings.Contains(check.Message, runopts.Untriggered):
			t.hidden = append(t.hidden, check.Name)
		case !isStep:
			t.symptoms = append(t.symptoms, check.Name)
		case own[step] < 0:
			t.fired[step-added], t.hidden = false, append(t.hidden, check.Name)
		case slices.Contains(t.excused, stepName(own[step])):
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
