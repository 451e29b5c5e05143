package page

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// A story is what the page shows of one run's trace.
type story struct {
	Seed int64   `json:"seed"`
	End  seconds `json:"end"`
	// Converged is the moment from which the run stayed converged, if there is one.
	Converged *float64           `json:"converged"`
	Measures  map[string][]point `json:"measures"`
	Marks     []mark             `json:"marks"`
	Time      account            `json:"time"`
	Lanes     []*lane            `json:"lanes"`
	Objects   []objectStory      `json:"objects"`
	// Notes say what was left out.
	Notes []string `json:"notes"`

	description string
}

// A mark is something that happened to the controller, from At until To.
type mark struct {
	At   seconds `json:"at"`
	To   seconds `json:"to"`
	Kind string  `json:"kind"`
	Text string  `json:"text"`
}

// reading is a story while its trace is read.
type reading struct {
	*story
	queues      *queues
	unconverged stretches
	outages     stretches
	managers    map[string]bool // those that run
	probing     bool
}

// stretches records when a condition held.
type stretches struct {
	spans []span
	since *seconds
}

func (s *stretches) set(holds bool, now seconds, as state) {
	if holds && s.since == nil {
		s.since = &now
	} else if !holds && s.since != nil {
		s.spans, s.since = extend(s.spans, span{*s.since, now, as}), nil
	}
}

func readStory(file io.Reader, run *sim.Result, limit limits) (*story, error) {
	r := reading{
		story:    &story{Seed: run.Seed, Converged: run.ConvergenceSeconds, Measures: map[string][]point{}, Marks: []mark{}, Notes: []string{}},
		queues:   newQueues(limit),
		managers: map[string]bool{},
	}
	objects := newObjects(run, limit)
	r.unconverged.set(true, 0, idle)
	judged, ended := run.ConvergenceSeconds != nil, false
	for e, err := range trace.Read(file) {
		if err != nil {
			return nil, err
		}
		r.observe(e)
		objects.observe(e)
		judged = judged || e.Type == trace.TypeCheck && e.Name == "converged"
		ended = ended || e.Type == trace.TypeEnd
	}
	if !ended {
		return nil, errors.New("it stops before the end of the run")
	}
	judged = judged || slices.ContainsFunc(run.Checks, func(c sim.Check) bool { return c.Name == "converged" })

	r.unconverged.set(false, r.End, idle)
	r.outages.set(false, r.End, down)
	for _, l := range r.queues.lanes {
		l.stop(r.End)
	}
	r.Time = newAccount(r.queues.lanes, r.outages.spans, r.unconverged.spans, r.End)
	r.Time.Judged = judged
	r.Lanes = r.queues.timeline()
	r.fit(limit)
	var untold int
	if r.Objects, untold = objects.tell(); untold > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d objects have no story here; `ctrlsim explain` tells it.", untold))
	}
	return r.story, nil
}

func (r *reading) observe(e *trace.Event) {
	if r.probing { // which happens after the scenario's end
		return
	}
	at := seconds(e.At)
	r.End = max(r.End, at)
	if r.probing = e.Cause == trace.CauseProbe; r.probing {
		return
	}
	r.queues.observe(e)
	switch e.Type {
	case trace.TypeRun:
		if e.Run != nil {
			r.description = e.Run.Description
		}
	case trace.TypeSample:
		r.Measures[e.Name] = append(r.Measures[e.Name], point{at, e.Value})
	case trace.TypeCheck:
		if e.Name == "converged" {
			r.unconverged.set(e.Value == 0, at, idle)
		} else if e.Value == 0 {
			r.Marks = append(r.Marks, mark{at, at, "breach", clip(e.Name) + " broke"})
		}
	case trace.TypeStep:
		if at > 0 {
			r.Marks = append(r.Marks, mark{at, at, "step", clip(e.Message)})
		}
	case trace.TypeFault:
		r.Marks = append(r.Marks, mark{at, at + seconds(e.Delay), "fault", clip(e.Message)})
	case trace.TypeManagerStart:
		r.managers[e.Actor] = true
		r.outages.set(false, at, down)
	case trace.TypeManagerStop:
		delete(r.managers, e.Actor)
		r.outages.set(len(r.managers) == 0, at, down)
		r.Marks = append(r.Marks, mark{at, at, "restart", e.Actor + " stopped: " + clip(e.Message)})
	}
}

// fit brings the story within its limits, and notes what that cost.
func (r *reading) fit(limit limits) {
	note := func(format string, args ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, args...)) }
	q := r.queues
	if q.cut != nil {
		note("The timeline stops at %s: %d later reconciles are left out.", trace.Clock(time.Duration(*q.cut)), q.leftOut)
	}
	if q.hiddenLanes > 0 {
		note("%d objects have no row on the timeline.", q.hiddenLanes)
	}
	if q.abridged > 0 {
		note("%d triggers, calls, changes and logs of the later reconciles are left out.", q.abridged)
	}

	thinned := len(r.Time.Strip) > limit.points
	r.Time.Strip = thinSpans(r.Time.Strip, limit.points)
	for name, points := range r.Measures {
		thinned = thinned || len(points) > limit.points
		r.Measures[name] = thinPoints(points, limit.points)
	}
	if thinned {
		note("Dense plots are thinned: a measure keeps its peaks, and a strip the main state of each moment.")
	}

	all := len(r.Marks)
	if all > limit.marks { // steps matter least
		r.Marks = slices.DeleteFunc(r.Marks, func(m mark) bool { return m.Kind == "step" })
		r.Marks = r.Marks[:min(len(r.Marks), limit.marks)]
		note("%d of %d steps, faults and restarts are not marked.", all-len(r.Marks), all)
	}
}
