package replica

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func register[C prometheus.Collector](t *testing.T, collector C) C {
	metrics.Registry.MustRegister(collector)
	t.Cleanup(func() { metrics.Registry.Unregister(collector) })
	return collector
}

func beginMetrics(t *testing.T, name string) *Metrics {
	m := NewMetrics(&scenario.Plan{Measures: []scenario.Measure{{Metric: name}}})
	m.begin()
	t.Cleanup(m.close)
	return m
}

func TestCountersStartFromZeroInEachRun(t *testing.T) {
	drops := register(t, prometheus.NewCounterVec(prometheus.CounterOpts{Name: "drops_total"}, []string{"zone"}))
	drops.WithLabelValues("east").Add(5)
	m := beginMetrics(t, "drops_total")
	drops.WithLabelValues("east").Add(1)
	drops.WithLabelValues("west").Add(2)
	for want, labels := range map[float64]map[string]string{3: nil, 1: {"zone": "east"}, 0: {"zone": "north"}} {
		if got, err := m.Value("drops_total", labels); got != want || err != nil {
			t.Errorf("%v: got %v (%v), want %v", labels, got, err, want)
		}
	}
}

// A name that no series can have would read as zero, and a bound on it would hold.
func TestANameThatTheTypeOfItsMetricRulesOutIsRefused(t *testing.T) {
	register(t, prometheus.NewHistogram(prometheus.HistogramOpts{Name: "wait_seconds"})).Observe(1)
	register(t, prometheus.NewGauge(prometheus.GaugeOpts{Name: "depth"}))
	register(t, prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "unused_seconds"}, []string{"zone"}))
	register(t, prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "hosts"}, []string{"zone"}))
	register(t, prometheus.NewGauge(prometheus.GaugeOpts{Name: "hosts_count"}))
	// These are a program's.
	described := map[string][]string{"sync_seconds": nil, "queue": nil}
	gathered := map[string]bool{"sync_seconds_count": true, "sync_seconds_sum": true, "queue": true}
	for name, want := range map[string]string{
		"wait_seconds": "wait_seconds_count or wait_seconds_sum", "wait_seconds_sum": "<nil>", "wait_seconds_bucket": "unknown metric",
		"depth": "<nil>", "depth_count": "unknown metric", "unused_seconds_count": "<nil>", "hosts": "<nil>", "hosts_count": "<nil>",
		"sync_seconds": "sync_seconds_count or sync_seconds_sum", "sync_seconds_count": "<nil>", "queue": "<nil>", "queue_sum": "unknown metric",
	} {
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprint(beginMetrics(t, name).CheckNames(described, gathered)); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
