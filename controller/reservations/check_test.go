package reservations

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

var _ = Describe("the overload check", func() {
	checkAfter := func(d time.Duration) (reconcile.Result, error) {
		cluster.Clock.Add(d)
		cluster.Writes = nil
		return checks.Reconcile(ctx, request("a"))
	}
	again := func(d time.Duration) reconcile.Result { return reconcile.Result{RequeueAfter: d} }
	shrinkTo := func(memory, cpu string) {
		agent("a", func(s *v1alpha1.HypervisorStatus) { s.EffectiveCapacity = compute(memory, cpu) })
	}
	gauges := func() map[string]float64 {
		registry, values := prometheus.NewRegistry(), map[string]float64{}
		registry.MustRegister(checks.metrics.shortage)
		families, err := registry.Gather()
		Expect(err).NotTo(HaveOccurred())
		for _, family := range families {
			for _, m := range family.Metric {
				values[m.Label[1].GetValue()+" "+m.Label[2].GetValue()] = m.Gauge.GetValue()
			}
		}
		return values
	}

	BeforeEach(func() {
		addHost("a", "east", "100Gi")
		addSlot("small", "a", "10Gi")
		addSlot("large", "a", "30Gi")
		addSlot("used", "a", "60Gi", vm("vm", "40Gi"))
		agent("a", func(s *v1alpha1.HypervisorStatus) { s.Allocation, s.Instances = compute("40Gi", "1"), []string{"vm"} })
	})

	It("finds a full host healthy, and writes that once", func() {
		Expect(checkAfter(0)).To(BeZero())
		Expect(host("a")).To(haveReason(reasonWithinCapacity))
		Expect(host("a").Status.Conditions[0].ObservedGeneration).To(BeEquivalentTo(1))
		Expect(checkAfter(time.Minute)).To(BeZero())
		Expect(cluster.Writes).To(BeEmpty())
		Expect(cluster.Events).To(BeEmpty())
	})

	It("counts a pending VM that is larger than its slot", func() {
		editSlot("small", func(s *v1alpha1.ReservationSpec) { s.VMs = append(s.VMs, vm("new", "11Gi")) })
		Expect(checkAfter(0)).To(Equal(again(2 * time.Minute)))
		Expect(gauges()).To(Equal(map[string]float64{"memory east": 1 << 30}))
	})

	It("delays a trigger inside the window to its end", func() {
		Expect(checkAfter(0)).To(BeZero())
		shrinkTo("95Gi", "64")
		Expect(checkAfter(10 * time.Second)).To(Equal(again(20 * time.Second)))
		Expect(cluster.Writes).To(BeEmpty())
		Expect(checkAfter(20 * time.Second)).To(Equal(again(2 * time.Minute)))
	})

	It("evicts nothing from a host that has not reported its capacity", func() {
		agent("a", func(s *v1alpha1.HypervisorStatus) { s.Capacity.CPU = nil })
		Expect(checkAfter(0)).To(BeZero())
		Expect(host("a")).To(haveReason(reasonCapacityUnknown))
	})

	It("is not misled by negative or enormous quantities", func() {
		agent("a", func(s *v1alpha1.HypervisorStatus) { s.Allocation = compute("-1Ti", "1") })
		addSlot("vast", "a", "1e30")
		Expect(checkAfter(0)).To(Equal(again(2 * time.Minute)))
		Expect(gauges()).To(Equal(map[string]float64{"memory east": maxUnits - 40<<30}))
	})

	It("is triggered by a host's status and zone, and not by its labels", func() {
		changed := func(change func(*v1alpha1.Hypervisor)) bool {
			after := host("a")
			change(after)
			return hostChanged(event.UpdateEvent{ObjectOld: host("a"), ObjectNew: after})
		}
		Expect(changed(func(h *v1alpha1.Hypervisor) { h.Status.Instances = nil })).To(BeTrue())
		Expect(changed(func(h *v1alpha1.Hypervisor) { h.Spec.Zone = "west" })).To(BeTrue())
		Expect(changed(func(h *v1alpha1.Hypervisor) { h.Labels = map[string]string{"a": "b"} })).To(BeFalse())
	})

	Context("of a host that is 5Gi short", func() {
		BeforeEach(func() {
			shrinkTo("95Gi", "64")
			Expect(checkAfter(0)).To(Equal(again(2 * time.Minute)))
		})

		It("waits out the grace across a restart, then evicts, status first", func() {
			restart()
			Expect(checkAfter(119 * time.Second)).To(Equal(again(time.Second)))
			Expect(cluster.Writes).To(BeEmpty())
			restart()
			Expect(checkAfter(time.Second)).To(BeZero())
			Expect(cluster.Writes).To(Equal([]string{
				"patch Hypervisor/status a", "patch Reservation/status small", "patch Reservation small", "patch Hypervisor/status a",
			}))
			Expect(hostsOf(slot("small"))).To(BeEmpty())
			Expect(host("a").Status.OverloadedSince).To(BeNil())
			Expect(cluster.Events).To(ContainElement("Evicted: Evicted from a, which is short of 5Gi of memory"))
			Expect(gauges()).To(BeEmpty())
		})

		It("does not count a blip whose end it could not write", func() {
			shrinkTo("100Gi", "64")
			cluster.Fail["patch Hypervisor/status a"] = errServer
			Expect(checkAfter(time.Minute)).Error().To(MatchError(errServer))
			clear(cluster.Fail)
			shrinkTo("95Gi", "64")
			Expect(checkAfter(time.Minute)).To(Equal(again(2 * time.Minute)))
			Expect(checkAfter(2 * time.Minute)).To(BeZero())
			Expect(hostsOf(slot("small"))).To(BeEmpty())
		})

		DescribeTable("starts the grace again only after a long absence",
			func(away, want time.Duration) {
				restart()
				Expect(checkAfter(away)).To(Equal(again(want)))
			},
			Entry(nil, 5*time.Minute+30*time.Second, time.Duration(0)),
			Entry(nil, 5*time.Minute+31*time.Second, 2*time.Minute),
		)

		It("starts the grace again after a round", func() {
			settings.Policy = "smallest-first"
			restart()
			shrinkTo("80Gi", "64")
			Expect(checkAfter(2 * time.Minute)).To(Equal(again(2 * time.Minute)))
			Expect(checkAfter(time.Minute)).To(Equal(again(time.Minute)))
			Expect(slot("large").Status.Host).To(Equal("a"))
			Expect(checkAfter(time.Minute)).To(BeZero())
			Expect(slot("large").Status.Host).To(BeEmpty())
		})

		It("reports it as unresolvable once only VMs' slots are left", func() {
			shrinkTo("50Gi", "2")
			Expect(checkAfter(2 * time.Minute)).To(BeZero())
			Expect(host("a")).To(haveReason(reasonUnresolvable))
			Expect(slot("used").Status.Host).To(Equal("a"))
			Expect(gauges()).To(Equal(map[string]float64{"memory east": 10 << 30, "cpu east": 2}))
		})

		It("returns a failed status write, and leaves the spec alone", func() {
			cluster.Fail["patch Reservation/status small"] = errServer
			Expect(checkAfter(2 * time.Minute)).Error().To(MatchError(errServer))
			Expect(slot("small").Spec.TargetHost).To(Equal("a"))
			Expect(cluster.Events).NotTo(ContainElement(HavePrefix("Evicted")))
		})

		It("evicts nothing on the word of a stale cache", func() {
			freezeCache(host("a"), slot("small"), slot("large"), slot("used"))
			shrinkTo("100Gi", "64")
			Expect(checkAfter(2 * time.Minute)).To(Equal(again(time.Second)))
			Expect(slot("small").Status.Host).To(Equal("a"))
		})

		It("spares a slot that took a VM after it was read", func() {
			freezeCache(host("a"), slot("small"), slot("large"), slot("used"))
			editSlot("small", func(s *v1alpha1.ReservationSpec) { s.VMs = append(s.VMs, vm("new", "1Gi")) })
			Expect(checkAfter(2 * time.Minute)).To(Equal(again(time.Second)))
			Expect(slot("small").Status.Host).To(Equal("a"))
		})

		It("does nothing when turned off, but forget the grace", func() {
			settings.CheckOverload = false
			restart()
			Expect(checkAfter(time.Hour)).To(BeZero())
			Expect(cluster.Writes).To(Equal([]string{"patch Hypervisor/status a"}))
			Expect(host("a").Status.OverloadedSince).To(BeNil())
		})

		It("moves its gauge with its zone, and drops it with the host", func() {
			h := host("a")
			h.Spec.Zone = "west"
			Expect(cluster.Store.Update(ctx, h)).To(Succeed())
			Expect(checkAfter(time.Minute)).To(Equal(again(time.Minute)))
			Expect(gauges()).To(Equal(map[string]float64{"memory west": 5 << 30}))
			Expect(cluster.Store.Delete(ctx, host("a"))).To(Succeed())
			Expect(checkAfter(time.Minute)).To(BeZero())
			Expect(gauges()).To(BeEmpty())
		})

		Context("after a failure between an eviction's writes", func() {
			BeforeEach(func() {
				cluster.Fail["patch Reservation small"] = errServer
				Expect(checkAfter(2 * time.Minute)).Error().To(MatchError(errServer))
				clear(cluster.Fail)
				restart()
			})

			It("is left alone by placement, and finished by the next check", func() {
				Expect(places.Reconcile(ctx, request("small"))).To(BeZero())
				Expect(slot("small")).To(haveReason(reasonEvicting))
				Expect(checkAfter(0)).To(BeZero())
				Expect(hostsOf(slot("small"))).To(BeEmpty())
				Expect(slot("large").Status.Host).To(Equal("a"))
			})

			It("is called off by a VM that arrives", func() {
				editSlot("small", func(s *v1alpha1.ReservationSpec) { s.VMs = append(s.VMs, vm("new", "1Gi")) })
				Expect(checkAfter(0)).To(Equal(again(2 * time.Minute)))
				Expect(places.Reconcile(ctx, request("small"))).To(BeZero())
				Expect(slot("small").Status.Host).To(Equal("a"))
			})
		})
	})
})
