package reservations

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/fakecluster"
)

func TestReservations(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "reservations")
}

var (
	ctx       = context.Background()
	errServer = errors.New("the server failed")

	cluster  *fakecluster.Cluster
	settings Settings
	checks   *checker
	places   *placer
)

var _ = BeforeEach(func() {
	cluster, settings = fakecluster.New(indexed), DefaultSettings()
	restart()
})

func indexed(b *fake.ClientBuilder) {
	b.WithIndex(&v1alpha1.Reservation{}, hostIndex, hostsOf).WithIndex(&v1alpha1.Hypervisor{}, instanceIndex, instancesOf)
}

// restart begins a new process, with the present settings.
func restart() {
	s := &system{client: cluster.Client, clock: cluster.Clock, events: cluster, settings: settings}
	checks, places = newChecker(s), newPlacer(s)
}

// freezeCache makes the reconcilers read these objects, and no later versions.
func freezeCache(objects ...client.Object) {
	checks.client = cluster.Lagging(fakecluster.New(indexed, fakecluster.Holding(objects...)).Store)
}

func request(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
}

func compute(memory, cpu string) v1alpha1.Compute {
	return v1alpha1.Compute{Memory: new(resource.MustParse(memory)), CPU: new(resource.MustParse(cpu))}
}

func host(name string) *v1alpha1.Hypervisor {
	h := &v1alpha1.Hypervisor{}
	ExpectWithOffset(1, cluster.Store.Get(ctx, client.ObjectKey{Name: name}, h)).To(Succeed())
	return h
}

func slot(name string) *v1alpha1.Reservation {
	r := &v1alpha1.Reservation{}
	ExpectWithOffset(1, cluster.Store.Get(ctx, client.ObjectKey{Name: name}, r)).To(Succeed())
	return r
}

func addHost(name, zone, memory string) {
	Expect(cluster.Store.Create(ctx, &v1alpha1.Hypervisor{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.HypervisorSpec{Zone: zone}})).To(Succeed())
	agent(name, func(s *v1alpha1.HypervisorStatus) { s.Capacity = compute(memory, "64") })
}

// agent changes a host's status, as its agent would.
func agent(name string, change func(*v1alpha1.HypervisorStatus)) {
	h := host(name)
	change(&h.Status)
	Expect(cluster.Store.Status().Update(ctx, h)).To(Succeed())
	places.room.touch(name)
}

func addSlot(name, on, memory string, vms ...v1alpha1.ReservedVM) {
	r := &v1alpha1.Reservation{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.ReservationSpec{TargetHost: on, Resources: compute(memory, "4"), VMs: vms},
	}
	Expect(cluster.Store.Create(ctx, r)).To(Succeed())
	r.Status.Host = on
	Expect(cluster.Store.Status().Update(ctx, r)).To(Succeed())
}

func editSlot(name string, change func(*v1alpha1.ReservationSpec)) {
	r := slot(name)
	change(&r.Spec)
	Expect(cluster.Store.Update(ctx, r)).To(Succeed())
}

func vm(name, memory string) v1alpha1.ReservedVM {
	return v1alpha1.ReservedVM{Name: name, Resources: compute(memory, "1")}
}

func haveReason(reason string) OmegaMatcher {
	return HaveField("Status.Conditions", ConsistOf(HaveField("Reason", reason)))
}

var _ = DescribeTable("settings that cannot work are named",
	func(change func(*Settings), want string) {
		Expect(settings.Validate()).To(Succeed())
		change(&settings)
		Expect(settings.Validate()).To(MatchError(ContainSubstring(want)))
	},
	Entry(nil, func(s *Settings) { s.Policy = "least" }, `policy is "least"`),
	Entry(nil, func(s *Settings) { s.Grace.Duration = -1 }, "grace"),
	Entry(nil, func(s *Settings) { s.CheckInterval.Duration = 0 }, "checkInterval"),
	Entry(nil, func(s *Settings) { s.PlacementRetry.Duration = 0 }, "placementRetry"),
)
