package replica

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	dto "github.com/prometheus/client_model/go"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Metrics reads controller-runtime's registry for `metric` measures.
type Metrics struct {
	measures []scenario.Measure
	begun    bool
	// before has the series as they were when the first manager was set up. The
	// registry is the process's, so its counters may hold earlier runs.
	before map[string]float64
	seen   map[string]bool
	// setAside has the collectors of the process's own figures, which are slow to read.
	setAside []prometheus.Collector
}

// NewMetrics returns the reader for a plan's `metric` measures.
func NewMetrics(plan *scenario.Plan) *Metrics {
	p := &Metrics{seen: map[string]bool{}}
	for _, measure := range plan.Measures {
		if measure.Metric != "" {
			p.measures = append(p.measures, measure)
		}
	}
	return p
}

// Names returns those of the metrics that measures read.
func (p *Metrics) Names() (names []string) {
	for _, measure := range p.measures {
		names = append(names, measure.Metric)
	}
	return names
}

func (p *Metrics) begin() {
	if p.begun || len(p.measures) == 0 {
		return
	}
	for _, collector := range []prometheus.Collector{
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.MetricsAll)),
	} {
		if metrics.Registry.Unregister(collector) {
			p.setAside = append(p.setAside, collector)
		}
	}
	p.begun, p.before = true, map[string]float64{}
	_ = p.gather(func(name string, series *dto.Metric, value float64, cumulative bool) { // value reports an error
		if cumulative {
			p.before[seriesKey(name, series)] = value
		}
	})
}

func (p *Metrics) close() {
	for _, collector := range p.setAside {
		_ = metrics.Registry.Register(collector)
	}
}

// Value sums the series that have a name and some labels.
func (p *Metrics) Value(name string, labels map[string]string) (sum float64, err error) {
	if !p.begun {
		return 0, nil
	}
	var labelErr error
	err = p.gather(func(of string, series *dto.Metric, value float64, _ bool) {
		if p.seen[of] = true; of != name {
			return
		}
		has := map[string]string{}
		for _, label := range series.GetLabel() {
			has[label.GetName()] = label.GetValue()
		}
		for _, label := range slices.Sorted(maps.Keys(labels)) {
			if _, known := has[label]; !known {
				labelErr = input.Errorf("metric %s: %s", name, input.Unknown("label", label, slices.Collect(maps.Keys(has))))
			}
			if has[label] != labels[label] {
				return
			}
		}
		sum += value - p.before[seriesKey(name, series)]
	})
	if err != nil {
		return 0, fmt.Errorf("gathering the controller's metrics: %w", err)
	}
	return sum, labelErr
}

func (p *Metrics) gather(each func(name string, series *dto.Metric, value float64, cumulative bool)) error {
	families, err := metrics.Registry.Gather()
	for _, family := range families {
		name := family.GetName()
		for _, series := range family.GetMetric() {
			switch family.GetType() {
			case dto.MetricType_COUNTER:
				each(name, series, series.GetCounter().GetValue(), true)
			case dto.MetricType_HISTOGRAM:
				each(name+"_count", series, float64(series.GetHistogram().GetSampleCount()), true)
				each(name+"_sum", series, series.GetHistogram().GetSampleSum(), true)
			case dto.MetricType_SUMMARY:
				each(name+"_count", series, float64(series.GetSummary().GetSampleCount()), true)
				each(name+"_sum", series, series.GetSummary().GetSampleSum(), true)
			default:
				each(name, series, series.GetGauge().GetValue()+series.GetUntyped().GetValue(), false)
			}
		}
	}
	return err
}

func seriesKey(name string, series *dto.Metric) string {
	for _, label := range series.GetLabel() {
		name += "\x00" + label.GetValue()
	}
	return name
}

var (
	describedName  = regexp.MustCompile(`fqName: "([^"]+)".*constLabels: \{(.*)\}, variableLabels: \{(.*)\}\}$`)
	describedLabel = regexp.MustCompile(`(\w+)(?:=".*?"|\))?(?:,|$)`)
	unkeptMetric   = regexp.MustCompile(`^(workqueue|go|process)_`)
)

// CheckNames refuses a metric or a label that the registry does not know, which would read as zero.
// Others has the label keys of the programs' metrics, by name.
func (p *Metrics) CheckNames(others map[string][]string) error {
	if len(p.measures) == 0 {
		return nil
	}
	labels := map[string][]string{}
	for name, keys := range others {
		p.seen[name], labels[name] = true, keys
	}
	// A vector with no series is described, though it is not gathered.
	if registry, ok := metrics.Registry.(prometheus.Collector); ok && p.begun {
		descriptions := make(chan *prometheus.Desc)
		go func() {
			defer close(descriptions)
			registry.Describe(descriptions)
		}()
		for description := range descriptions {
			if match := describedName.FindStringSubmatch(description.String()); match != nil {
				for _, name := range []string{match[1], match[1] + "_count", match[1] + "_sum"} {
					p.seen[name], labels[name] = true, append([]string{}, labels[name]...)
					for _, label := range describedLabel.FindAllStringSubmatch(match[2]+","+match[3], -1) {
						labels[name] = append(labels[name], label[1])
					}
				}
			}
		}
	}
	for _, measure := range p.measures {
		if _, kept := others[measure.Metric]; !kept && unkeptMetric.MatchString(measure.Metric) {
			return measure.Pos.Errorf("the metric %s is not kept in a run", measure.Metric)
		}
		if !p.seen[measure.Metric] {
			return measure.Pos.Errorf("%s", input.Unknown("metric", measure.Metric, slices.Collect(maps.Keys(p.seen))))
		}
		for _, label := range slices.Sorted(maps.Keys(measure.Labels)) {
			if known, described := labels[measure.Metric]; described && !slices.Contains(known, label) {
				return measure.Pos.Errorf("metric %s: %s", measure.Metric, input.Unknown("label", label, known))
			}
		}
	}
	return nil
}
