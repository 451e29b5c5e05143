package replica

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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

// Names returns those of the series that measures read, and of their siblings, which tell CheckNames a metric's type.
func (p *Metrics) Names() (names []string) {
	for _, measure := range p.measures {
		family := strings.TrimSuffix(strings.TrimSuffix(measure.Metric, "_count"), "_sum")
		names = append(names, measure.Metric, measure.Metric+"_count", family, family+"_count")
	}
	return names
}

// readsRequests reports whether a measure reads client-go's figures of its requests.
func (p *Metrics) readsRequests() bool {
	return slices.ContainsFunc(p.Names(), func(name string) bool { return strings.HasPrefix(name, "rest_client_") })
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

// CheckNames refuses a metric or a label that no registry knows, which would read as zero. Others has
// the label keys of the programs' metrics by name, and gathered the names of their series that were read.
func (p *Metrics) CheckNames(others map[string][]string, gathered map[string]bool) error {
	if len(p.measures) == 0 {
		return nil
	}
	described := map[string][]string{}
	maps.Copy(described, others)
	maps.Copy(p.seen, gathered)
	if err := p.describe(described); err != nil {
		return fmt.Errorf("gathering the controller's metrics: %w", err)
	}
	labels := p.readable(described)
	for _, measure := range p.measures {
		name := measure.Metric
		known, readable := labels[name]
		_, kept := others[name]
		switch _, registered := described[name]; {
		case !kept && !gathered[name] && unkeptMetric.MatchString(name):
			return measure.Pos.Errorf("the metric %s is not kept in a run", name)
		case !readable && p.seen[name]: // its collector describes nothing
			continue
		case !readable && registered:
			return measure.Pos.Errorf("the metric %[1]s is a histogram or a summary, and has no value of its own: read %[1]s_count or %[1]s_sum", name)
		case !readable:
			for other := range labels {
				p.seen[other] = true
			}
			return measure.Pos.Errorf("%s", input.Unknown("metric", name, slices.Collect(maps.Keys(p.seen))))
		}
		for _, label := range slices.Sorted(maps.Keys(measure.Labels)) {
			if !slices.Contains(known, label) {
				return measure.Pos.Errorf("metric %s: %s", name, input.Unknown("label", label, known))
			}
		}
	}
	return nil
}

// describe adds the label keys of each registered metric, and notes the series that there are.
// A vector with no series is described, though it is not gathered.
func (p *Metrics) describe(labels map[string][]string) error {
	if !p.begun {
		return nil
	}
	if registry, ok := metrics.Registry.(prometheus.Collector); ok {
		descriptions := make(chan *prometheus.Desc)
		go func() {
			defer close(descriptions)
			registry.Describe(descriptions)
		}()
		for description := range descriptions {
			if match := describedName.FindStringSubmatch(description.String()); match != nil {
				keys := slices.Clone(labels[match[1]])
				for _, label := range describedLabel.FindAllStringSubmatch(match[2]+","+match[3], -1) {
					keys = append(keys, label[1])
				}
				labels[match[1]] = keys
			}
		}
	}
	return p.gather(func(name string, _ *dto.Metric, _ float64, _ bool) { p.seen[name] = true })
}

// readable gives the label keys of each name that a series can have. A description does not say its
// metric's type, so the series tell it. A metric that never had one is rightly zero under any of its names.
func (p *Metrics) readable(described map[string][]string) map[string][]string {
	labels := map[string][]string{}
	for family, keys := range described {
		_, countStandsAlone := described[family+"_count"]
		distribution := p.seen[family+"_count"] && !countStandsAlone
		if p.seen[family] || !distribution {
			labels[family] = append(labels[family], keys...)
		}
		if distribution || !p.seen[family] {
			for _, name := range []string{family + "_count", family + "_sum"} {
				labels[name] = append(labels[name], keys...)
			}
		}
	}
	return labels
}
