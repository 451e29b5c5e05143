package autoscaler

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/fakecluster"
)

func TestAutoscaler(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "autoscaler")
}

const ns = "ctrlsim-system"

var (
	ctx     = context.Background()
	cluster *fakecluster.Cluster
	s       *system
)

var _ = BeforeEach(func() {
	cluster = fakecluster.New(fakecluster.Holding(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns}}))
	s = &system{client: cluster.Client, live: cluster.Store, clock: cluster.Clock, events: cluster, settings: DefaultSettings(), parts: Parts{Created: annotated}}
})

func get[T client.Object](key client.ObjectKey, into T) T {
	ExpectWithOffset(1, cluster.Store.Get(ctx, key, into)).To(Succeed())
	return into
}

func instance() *v1alpha1.Autoscaler { return get(s.defaultKey(), &v1alpha1.Autoscaler{}) }

func run(r reconcile.Reconciler) (reconcile.Result, error) {
	cluster.Writes = nil
	return r.Reconcile(ctx, reconcile.Request{NamespacedName: s.defaultKey()})
}

func freezeCache(objects ...client.Object) {
	s.client = cluster.Lagging(fakecluster.New(fakecluster.Holding(objects...)).Store)
}

var _ = Describe("the bootstrap", func() {
	boot := func() (reconcile.Result, error) { return run(&bootstrap{s}) }
	expectNoReturn := func() {
		GinkgoHelper()
		Expect(boot()).To(BeZero())
		Expect(cluster.Store.Get(ctx, s.defaultKey(), &v1alpha1.Autoscaler{})).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}

	It("creates, annotates, lets go, and never creates again", func() {
		Expect(boot()).To(BeZero())
		Expect(cluster.Writes).To(Equal([]string{"create Autoscaler default", "patch Namespace " + ns, "patch Autoscaler default"}))
		Expect(boot()).To(BeZero())
		Expect(cluster.Writes).To(BeEmpty())
		Expect(cluster.Store.Delete(ctx, instance())).To(Succeed())
		expectNoReturn()
	})

	DescribeTable("a failure and then a delete do not bring it back",
		func(write string) {
			cluster.Fail[write] = errors.New("crash")
			Expect(boot()).Error().To(HaveOccurred())
			clear(cluster.Fail)
			Expect(cluster.Store.Delete(ctx, instance())).To(Succeed())
			expectNoReturn()
			expectNoReturn()
		},
		Entry("before the annotation", "patch Namespace "+ns),
		Entry("before the finalizer's removal", "patch Autoscaler default"),
	)

	It("does not trust a cached namespace without the annotation", func() {
		freezeCache(get(client.ObjectKey{Name: ns}, &corev1.Namespace{}))
		Expect(boot()).To(BeZero())
		Expect(cluster.Store.Delete(ctx, instance())).To(Succeed())
		expectNoReturn()
	})

	It("takes the admin's own default instance as the one", func() {
		Expect(cluster.Store.Create(ctx, &v1alpha1.Autoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: defaultName}})).To(Succeed())
		Expect(boot()).To(BeZero())
		Expect(cluster.Writes).To(Equal([]string{"patch Namespace " + ns}))
	})
})

var _ = Describe("the installer", func() {
	install := func() (reconcile.Result, error) { return run(&installer{s}) }
	part := func(name string) client.ObjectKey {
		return client.ObjectKey{Namespace: ns, Name: "autoscaler-default-" + name}
	}
	const createUpdater = "create Deployment autoscaler-default-updater"
	soon := reconcile.Result{RequeueAfter: time.Second}

	BeforeEach(func() { Expect(run(&bootstrap{s})).To(BeZero()) })

	It("creates five dependents, and then writes nothing", func() {
		Expect(install()).To(BeZero())
		Expect(cluster.Writes).To(Equal([]string{
			"create ConfigMap autoscaler-default-config", "create Service autoscaler-default-admission",
			"create Deployment autoscaler-default-admission", "create Deployment autoscaler-default-recommender",
			createUpdater, "patch Autoscaler/status default",
		}))
		pods := get(part("admission"), &appsv1.Deployment{}).Spec.Template.Labels
		Expect(get(part("admission"), &corev1.Service{}).Spec.Selector).To(Equal(pods))
		Expect(instance().Status.Conditions).To(ConsistOf(And(HaveField("Status", metav1.ConditionTrue), HaveField("ObservedGeneration", instance().Generation))))
		Expect(install()).To(BeZero())
		Expect(cluster.Writes).To(BeEmpty())
	})

	It("repairs what it owns, and keeps what others add", func() {
		Expect(install()).To(BeZero())
		d := get(part("updater"), &appsv1.Deployment{})
		d.Spec.Template.Annotations["restartedAt"], d.Spec.Template.Spec.NodeSelector = "noon", map[string]string{"pool": "infra"}
		want := d.Spec.DeepCopy()
		d.OwnerReferences, d.Spec.Replicas, d.Spec.Template.Spec.Containers[0].Args = nil, new(int32(0)), []string{"--other"}
		Expect(cluster.Store.Update(ctx, d)).To(Succeed())

		Expect(install()).To(BeZero())
		d = get(part("updater"), &appsv1.Deployment{})
		Expect(d.Spec).To(Equal(*want))
		Expect(metav1.IsControlledBy(d, instance())).To(BeTrue())
		Expect(cluster.Events).To(ContainElement(HavePrefix("Updated")))
	})

	It("rolls the pods when their configuration changes", func() {
		Expect(install()).To(BeZero())
		before, edited := get(part("updater"), &appsv1.Deployment{}), instance()
		edited.Spec.SafetyMarginPercent = new(int32(30))
		Expect(cluster.Store.Update(ctx, edited)).To(Succeed())
		Expect(install()).To(BeZero())
		Expect(get(part("config"), &corev1.ConfigMap{}).Data).To(HaveKeyWithValue("safetyMarginPercent", "30"))
		Expect(get(part("updater"), &appsv1.Deployment{}).Spec.Template).NotTo(Equal(before.Spec.Template))
	})

	It("retries quietly when the cache has not seen its dependents", func() {
		freezeCache(instance())
		Expect(install()).To(BeZero())
		Expect(install()).To(Equal(soon))
	})

	It("retries quietly while the server does not know the owner's kind, but reports another refusal", func() {
		refusal := func(why string) error {
			return apierrors.NewForbidden(appsv1.Resource("deployments"), "x", errors.New(why))
		}
		cluster.Fail[createUpdater] = refusal("cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion ctrlsim.dev/v1alpha1 Kind Autoscaler")
		Expect(install()).To(Equal(soon))
		Expect(instance().Status.Conditions).To(BeEmpty())

		cluster.Fail[createUpdater] = refusal("no permission")
		Expect(install()).Error().To(MatchError(ContainSubstring("no permission")))
		Expect(instance().Status.Conditions).To(ConsistOf(HaveField("Message", "Cannot write Deployment autoscaler-default-updater")))
	})

	It("creates nothing for an instance that only the cache still has", func() {
		freezeCache(instance())
		Expect(cluster.Store.Delete(ctx, instance())).To(Succeed())
		Expect(install()).To(BeZero())
		Expect(cluster.Writes).To(BeEmpty())
	})
})

var _ = It("names the settings that cannot work", func() {
	Expect(DefaultSettings().Validate()).To(Succeed())
	Expect(Settings{}.Validate()).To(MatchError(And(ContainSubstring("namespace"), ContainSubstring("updaterImage"))))
})
