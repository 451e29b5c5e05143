// Package detect owns the detectors, which find problems that no check asked
// about. Each follows the event stream at a small cost for each event, and
// stays silent when in doubt.
package detect

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// detector looks for one kind of finding.
type detector interface {
	// observe sees an event before the tracker does. The request is the one
	// that the event belongs to, or nil.
	observe(e *trace.Event, r *request)
	// finish reports what is still amiss when the run ends.
	finish(now time.Duration)
}

// Set is the detectors of one run. It keeps some of the events that it is given.
type Set struct {
	findings  *findings
	tracker   *tracker
	detectors []detector
	probe     *lostWakeup
	finished  bool
}

// New returns every detector. Disturbed gives the last time at which a fault was
// in force that can make calls fail, and may be nil.
func New(disturbed func() (time.Duration, bool)) *Set {
	f, t := newFindings(), newTracker()
	return &Set{findings: f, tracker: t, probe: &lostWakeup{findings: f}, detectors: []detector{
		newHotLoop(f, t), &backoffBypassed{f, t}, &fight{f, t, copies[writer]{}}, newStuckDeletion(f), newStarvedQueue(f, t),
		newForbidden(f), panics{f}, &failing{f, t, disturbed}, newReplacementLoop(f, t),
	}}
}

// Observe takes the next event. From the first probe on, only lost-wakeup looks.
func (s *Set) Observe(e *trace.Event) {
	if e.Cause == trace.CauseProbe {
		s.End(e.At)
	}
	r := s.tracker.requestOf(e)
	if s.finished {
		s.probe.observe(e, r)
	} else {
		for _, d := range s.detectors {
			d.observe(e, r)
		}
	}
	s.tracker.observe(e, r)
}

// End says that the scenario's time is up. Only the first call counts.
func (s *Set) End(now time.Duration) {
	if !s.finished {
		s.finished = true
		for _, d := range s.detectors {
			d.finish(now)
		}
	}
}

// Report adds a finding that was made elsewhere. Those with the same kind,
// controller and evidence become one.
func (s *Set) Report(f Finding) { s.findings.addMade(f) }

// Finish returns the findings in the order of time.
func (s *Set) Finish(now time.Duration) []Finding {
	s.End(now)
	return s.findings.list()
}
