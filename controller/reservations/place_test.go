package reservations

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

var _ = Describe("placement", func() {
	place := func(name string) (reconcile.Result, error) { return places.Reconcile(ctx, request(name)) }
	inAMinute := reconcile.Result{RequeueAfter: time.Minute}

	BeforeEach(func() {
		addHost("a", "east", "100Gi")
		addHost("b", "west", "80Gi")
	})

	It("chooses the roomiest host, confirms it, and then writes no more", func() {
		addSlot("s", "", "50Gi")
		for range 3 {
			Expect(place("s")).To(BeZero())
		}
		Expect(cluster.Writes).To(Equal([]string{"patch Reservation s", "patch Reservation/status s"}))
		Expect(slot("s").Status.Host).To(Equal("a"))
		Expect(slot("s").Status.Conditions[0].ObservedGeneration).To(Equal(slot("s").Generation))
		Expect(cluster.Events).To(Equal([]string{"Placed: The slot is on a"}))
	})

	It("keeps to the slot's zone", func() {
		addSlot("s", "", "50Gi")
		editSlot("s", func(s *v1alpha1.ReservationSpec) { s.Zone = "west" })
		Expect(place("s")).To(BeZero())
		Expect(slot("s").Spec.TargetHost).To(Equal("b"))
	})

	It("tries again each minute while there is no room", func() {
		addSlot("s", "", "200Gi")
		Expect(place("s")).To(Equal(inAMinute))
		Expect(place("s")).To(Equal(inAMinute))
		Expect(cluster.Writes).To(HaveLen(1))
		Expect(cluster.Events).To(Equal([]string{"NoRoom: No host has room for 200Gi of memory and 4 CPU"}))
		addHost("c", "east", "200Gi")
		Expect(place("s")).To(BeZero())
		Expect(slot("s").Spec.TargetHost).To(Equal("c"))
	})

	It("does not overbook while the cache is behind", func() {
		for _, name := range []string{"s1", "s2", "s3"} {
			addSlot(name, "", "60Gi")
		}
		freezeCache(host("a"), host("b"), slot("s1"), slot("s2"), slot("s3"))
		Expect(place("s1")).To(BeZero())
		Expect(place("s2")).To(BeZero())
		Expect(place("s3")).To(Equal(inAMinute))
		Expect([]string{slot("s1").Spec.TargetHost, slot("s2").Spec.TargetHost}).To(Equal([]string{"a", "b"}))
	})

	It("holds the space of a write that may have landed, until the slot is gone", func() {
		addSlot("s1", "", "90Gi")
		addSlot("s2", "", "90Gi")
		cluster.Fail["patch Reservation s1"] = errServer
		Expect(place("s1")).Error().To(MatchError(errServer))
		Expect(place("s1")).Error().To(MatchError(errServer), "its own claim is no obstacle")
		Expect(place("s2")).To(Equal(inAMinute))
		Expect(cluster.Store.Delete(ctx, slot("s1"))).To(Succeed())
		Expect(place("s1")).To(BeZero())
		Expect(place("s2")).To(BeZero())
		Expect(slot("s2").Spec.TargetHost).To(Equal("a"))
	})

	It("counts a slot that is moving on both hosts", func() {
		addSlot("s", "a", "10Gi")
		Expect(hostsOf(slot("s"))).To(Equal([]string{"a"}))
		editSlot("s", func(s *v1alpha1.ReservationSpec) { s.TargetHost = "b" })
		Expect(hostRequests(ctx, slot("s"))).To(Equal([]reconcile.Request{request("b"), request("a")}))
	})

	It("leaves a slot where it is when its target is dropped", func() {
		addSlot("s", "b", "10Gi")
		editSlot("s", func(s *v1alpha1.ReservationSpec) { s.TargetHost = "" })
		Expect(place("s")).To(BeZero())
		Expect(hostsOf(slot("s"))).To(Equal([]string{"b"}))
	})

	It("moves an empty slot, and no other, off a host that stays missing", func() {
		addSlot("empty", "gone", "10Gi")
		addSlot("used", "gone", "10Gi", vm("vm", "5Gi"))
		for _, name := range []string{"empty", "used"} {
			Expect(place(name)).To(BeZero())
			Expect(slot(name)).To(haveReason(reasonHostNotFound))
		}
		Expect(place("empty")).To(Equal(reconcile.Result{RequeueAfter: 2 * time.Minute}))
		cluster.Clock.Add(2 * time.Minute)
		for _, name := range []string{"empty", "empty", "empty", "used"} {
			Expect(place(name)).To(BeZero())
		}
		Expect(slot("empty").Spec.TargetHost).To(Equal("a"))
		Expect(slot("used").Spec.TargetHost).To(Equal("gone"))
	})
})
