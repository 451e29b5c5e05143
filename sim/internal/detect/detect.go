// Package detect owns the detectors, which find trouble that no check asked
// about. Each follows the event stream at a small, constant cost for each event.
package detect

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Finding is trouble that no check asked about. It converts to sim.Finding.
type Finding struct {
	Kind       string
	Message    string
	Controller string
	Object     string
	AtSeconds  float64
	Evidence   []string
}

// Set is the detectors of one run.
type Set struct {
	reported []Finding
}

// New returns every detector.
func New() *Set { return &Set{} }

// Observe takes the next event.
func (s *Set) Observe(*trace.Event) {}

// Report adds a finding that was made elsewhere.
func (s *Set) Report(f Finding) { s.reported = append(s.reported, f) }

// Finish returns the findings in the order of time.
func (s *Set) Finish(time.Duration) []Finding {
	slices.SortStableFunc(s.reported, func(a, b Finding) int { return cmp.Compare(a.AtSeconds, b.AtSeconds) })
	return s.reported
}
