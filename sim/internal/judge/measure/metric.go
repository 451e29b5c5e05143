package measure

import (
	"errors"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// addMetric adds a measure that reads the controller's Prometheus series.
func (s *Set) addMetric(spec scenario.Measure) error {
	r := &reading{pos: spec.Pos, costly: true, take: func() (float64, error) {
		if s.sources.Metric == nil {
			return 0, errors.New("this run cannot read the controller's metrics")
		}
		return s.sources.Metric(spec.Metric, spec.Labels)
	}}
	r.due = func(e *trace.Event) bool {
		wanted := r.measure.watched || r.measure.history != nil || s.sources.Emit != nil
		return wanted && (e.Type == trace.TypeReconcileEnd || e.Type == trace.TypeManagerStart || e.Type == trace.TypeManagerStop)
	}
	s.addReading(spec.Name, r)
	return nil
}
