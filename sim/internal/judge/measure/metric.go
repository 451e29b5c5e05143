package measure

import (
	"errors"
	"regexp"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var metricType = measureType{
	scenario.NewKey("metric", scenario.StructOf(
		scenario.NewKey("name!", scenario.AText, "The name of a metric that the controller has registered."),
		scenario.NewKey("labels", scenario.MapOf(scenario.AText), "Selects the series that have these labels."),
	), "Adds up the series of one of the controller's Prometheus metrics. The metric is read after each reconcile."),
	func(_ *scenario.Reader, m *scenario.Measure) {
		m.Metric, m.Labels = scenario.Text(m.Value.Get("name")), scenario.TextMap(m.Value.Get("labels"))
		if counterName.MatchString(m.Metric) {
			m.Fragile = scenario.CountsTries
		}
	},
	(*Set).addMetric,
}

// counterName matches the names of Prometheus series that count events.
var counterName = regexp.MustCompile(`_(total|count|sum|bucket)$`)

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
