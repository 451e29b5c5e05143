package program

import (
	"maps"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

// metrics has what is left of the Prometheus series of the processes that have ended.
type metrics struct {
	// counted has their counters. A crash must not take back what they counted, or
	// a check that nothing was counted would pass on the strength of it.
	counted []lockstep.Series
	// described has the label keys of each metric that a process has registered.
	described map[string][]string
	// gathered has the name of each series that has been read.
	gathered map[string]bool
}

// Metric sums the programs' series that have a name and some labels.
func (h *Host) Metric(name string, labels map[string]string) (sum float64) {
	add := func(all []lockstep.Series) {
	next:
		for _, series := range all {
			for label, value := range labels {
				if series.Labels[label] != value {
					continue next
				}
			}
			if series.Name == name {
				sum += series.Value
			}
		}
	}
	add(h.metrics.counted)
	for _, p := range h.alive {
		p.gather()
		add(p.series)
	}
	return sum
}

// Described returns the label keys of each metric that a program has registered, and
// those among Config.Metrics that have had a series.
func (h *Host) Described() (labels map[string][]string, gathered map[string]bool) {
	for _, p := range h.alive {
		h.metrics.describe(p)
		p.gather()
	}
	return h.metrics.described, h.metrics.gathered
}

func (p *Program) gather() {
	if p.process != nil && len(p.host.Metrics) > 0 {
		var err error
		p.series, err = p.process.Gather(p.host.Metrics)
		if p.stop(err); p.host.metrics.gathered == nil {
			p.host.metrics.gathered = map[string]bool{}
		}
		for _, series := range p.series {
			p.host.metrics.gathered[series.Name] = true
		}
	}
}

func (m *metrics) describe(p *Program) {
	if p.process == nil || len(p.host.Metrics) == 0 {
		return
	}
	described, err := p.process.Described()
	if p.stop(err); m.described == nil {
		m.described = map[string][]string{}
	}
	maps.Copy(m.described, described)
}

// retire takes the last reading of a process.
func (m *metrics) retire(p *Program) {
	m.describe(p)
	p.gather()
	for _, series := range p.series {
		if series.Cumulative {
			m.counted = append(m.counted, series)
		}
	}
	p.series = nil
}
