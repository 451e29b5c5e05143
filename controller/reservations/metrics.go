package reservations

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/reservations/internal/capacity"
)

// hostMetrics holds the series that the alerts read.
type hostMetrics struct {
	shortage  *prometheus.GaugeVec
	evictions *prometheus.CounterVec
	// zones has the zone label of each host's series, which finds them without a scan.
	zones map[string]string
}

func newHostMetrics() *hostMetrics {
	return &hostMetrics{
		shortage: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ctrlsim_host_shortage",
			Help: "By how much a host is overloaded: bytes for memory, cores for cpu. Absent while it is not.",
		}, []string{"host", "zone", "resource"}),
		evictions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "ctrlsim_reservation_evictions_total",
			Help: "Reservations evicted from a host.",
		}, []string{"host", "zone"}),
		zones: map[string]string{},
	}
}

// Start exports the series for as long as this manager leads.
func (m *hostMetrics) Start(ctx context.Context) error {
	for _, collector := range []prometheus.Collector{m.shortage, m.evictions} {
		// An earlier manager in this process may not have let go of the name.
		metrics.Registry.Unregister(collector)
		if err := metrics.Registry.Register(collector); err != nil {
			return err
		}
		defer metrics.Registry.Unregister(collector)
	}
	<-ctx.Done()
	return nil
}

// publish replaces a host's gauges. One that stays is set in place, since a
// scrape that fell into a gap would restart its alert's wait.
func (m *hostMetrics) publish(host *v1alpha1.Hypervisor, shortage capacity.Amount, clearGauge func(host, zone, resource string)) {
	name, zone := host.Name, host.Spec.Zone
	if m.zones[name] != zone {
		m.forget(name)
	}
	m.zones[name] = zone
	// increase() sees the first evictions only if the series began at zero.
	m.evictions.WithLabelValues(name, zone)

	set := func(resource string, value float64) {
		if value > 0 {
			m.shortage.WithLabelValues(name, zone, resource).Set(value)
		} else {
			clearGauge(name, zone, resource)
		}
	}
	set("memory", float64(shortage.Memory))
	set("cpu", float64(shortage.CPU)/1000)
}

func (m *hostMetrics) clearShortage(host, zone, resource string) {
	m.shortage.DeleteLabelValues(host, zone, resource)
}

func (m *hostMetrics) countEviction(host *v1alpha1.Hypervisor) {
	m.evictions.WithLabelValues(host.Name, host.Spec.Zone).Inc()
}

func (m *hostMetrics) forget(host string) {
	zone := m.zones[host]
	m.clearShortage(host, zone, "memory")
	m.clearShortage(host, zone, "cpu")
	m.evictions.DeleteLabelValues(host, zone)
	delete(m.zones, host)
}
