package validation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/fakecluster"
)

var _ = Describe("the reconciler", func() {
	const cooled = 61 * time.Second
	var (
		key     = client.ObjectKey{Namespace: "default", Name: "c"}
		cluster *fakecluster.Cluster
		r       *reconciler
		answer  *Result
		runs    int
	)
	restart := func() {
		s := &system{client: cluster.Client, clock: cluster.Clock, events: cluster, settings: DefaultSettings(), parts: defaultParts(nil, nil)}
		s.parts.Clusters = []Validation{accepted, {Type: "Probe", Run: func(context.Context, client.Object) *Result {
			runs++
			return answer
		}}}
		r = s.clusterReconciler()
	}
	create := func() {
		Expect(cluster.Store.Create(ctx, &v1alpha1.HostedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})).To(Succeed())
	}
	reconcileAfter := func(d time.Duration) (reconcile.Result, error) {
		cluster.Clock.Add(d)
		cluster.Writes = nil
		return r.Reconcile(ctx, reconcile.Request{NamespacedName: key})
	}
	again := func(d time.Duration) reconcile.Result { return reconcile.Result{RequeueAfter: d} }
	stored := func() *v1alpha1.HostedCluster {
		c := &v1alpha1.HostedCluster{}
		Expect(cluster.Store.Get(ctx, key, c)).To(Succeed())
		return c
	}
	probe := func() *metav1.Condition { return meta.FindStatusCondition(stored().Status.Conditions, "Probe") }
	unknown := func() *Result {
		return &Result{Outcome: Unknown, Reason: "Down", UserMessage: "Try later", ProviderMessage: "secret"}
	}

	BeforeEach(func() {
		cluster, answer, runs = fakecluster.New(), passed("Fine"), 0
		restart()
		create()
	})

	It("gives each validation a condition, and retries a second after the cooldown", func() {
		answer = failed("Missing", "It is missing", errors.New("secret"))
		Expect(reconcileAfter(0)).To(Equal(again(cooled)))
		Expect(stored().Status.Conditions).To(HaveExactElements(
			And(HaveField("Type", "Accepted"), HaveField("Status", metav1.ConditionTrue)),
			And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", "It is missing"), HaveField("ObservedGeneration", int64(1))),
		))
		Expect(cluster.Events).To(Equal([]string{"ValidationNotPassed: Probe: It is missing"}))
	})

	It("holds the cooldown against edits, and writes only what changed", func() {
		Expect(reconcileAfter(0)).To(Equal(again(cooled)))
		Expect(reconcileAfter(cooled)).To(Equal(again(cooled)))
		Expect(cluster.Writes).To(BeEmpty())
		Expect(cluster.Store.Update(ctx, stored())).To(Succeed())
		Expect(reconcileAfter(59 * time.Second)).To(Equal(again(2 * time.Second)))
		Expect(runs).To(Equal(2))
		Expect(probe().ObservedGeneration).To(BeEquivalentTo(1), "the verdict is on the old spec")
		Expect(reconcileAfter(2 * time.Second)).To(Equal(again(cooled)))
		Expect(probe().ObservedGeneration).To(BeEquivalentTo(2))
	})

	It("keeps a cooldown for each validation", func() {
		answer.RetryAfter = 90 * time.Second
		Expect(reconcileAfter(0)).To(Equal(again(cooled)))
		Expect(reconcileAfter(cooled)).To(Equal(again(30 * time.Second)))
		Expect(runs).To(Equal(1))
	})

	DescribeTable("ten Unknowns keep the condition and the eleventh overwrites it",
		func(between func()) {
			Expect(reconcileAfter(0)).To(Equal(again(cooled)))
			answer = unknown()
			for range 10 {
				between()
				Expect(reconcileAfter(cooled)).To(Equal(again(cooled)))
				Expect(probe().Status).To(Equal(metav1.ConditionTrue))
			}
			Expect(reconcileAfter(cooled)).To(Equal(again(cooled)))
			Expect(runs).To(Equal(12))
			Expect(probe()).To(And(HaveField("Status", metav1.ConditionUnknown), HaveField("Message", "Try later")))
			Expect(fmt.Sprint(stored(), cluster.Events)).NotTo(ContainSubstring("secret"))
			Expect(reconcileAfter(cooled)).To(Equal(again(cooled)))
			Expect(cluster.Writes).To(BeEmpty())
		},
		Entry("in one process", func() {}),
		Entry("with a restart after each", func() {
			if runs > 1 {
				restart()
				Expect(reconcileAfter(0)).NotTo(BeZero())
			}
		}),
	)

	It("starts the count again after a verdict", func() {
		for _, result := range []*Result{passed("Fine"), unknown(), unknown(), passed("Fine"), unknown()} {
			answer = result
			Expect(reconcileAfter(cooled)).To(Equal(again(cooled)))
		}
		Expect(stored().Status.Unknown).To(ConsistOf(HaveField("Count", int32(1))))
	})

	It("reports an error if asked to, without beating the cooldown", func() {
		answer = unknown()
		answer.ReportError = true
		Expect(reconcileAfter(0)).Error().To(MatchError(ContainSubstring("secret")))
		Expect(probe().Status).To(Equal(metav1.ConditionUnknown), "there was no verdict to keep")
		Expect(reconcileAfter(time.Second)).To(Equal(again(time.Minute)))
		Expect(runs).To(Equal(1))
	})

	DescribeTable("a result that is no use is Unknown",
		func(result *Result, reason string) {
			answer = result
			Expect(reconcileAfter(0)).Error().To(MatchError(ContainSubstring(reason)))
			Expect(probe()).To(And(HaveField("Status", metav1.ConditionUnknown), HaveField("Reason", reason)))
		},
		Entry("nil", nil, "NilResult"),
		Entry("no outcome", &Result{Reason: "Fine"}, "MalformedResult"),
		Entry("no reason", &Result{Outcome: Passed}, "MalformedResult"),
		Entry("a reason with spaces", &Result{Outcome: Failed, Reason: "not found"}, "MalformedResult"),
		Entry("a retry in the past", &Result{Outcome: Passed, Reason: "Fine", RetryAfter: -1}, "MalformedResult"),
		Entry("an endless message", passed(strings.Repeat("x", maxMessage+1)), "MalformedResult"),
	)

	It("repeats a failed write without validating again", func() {
		cluster.Fail["patch HostedCluster/status c"] = errors.New("the server failed")
		Expect(reconcileAfter(0)).Error().To(HaveOccurred())
		clear(cluster.Fail)
		Expect(reconcileAfter(0)).To(Equal(again(cooled)))
		Expect(probe().Status).To(Equal(metav1.ConditionTrue))
		Expect(runs).To(Equal(1))
	})

	It("gives a new object of the same name no old verdict", func() {
		Expect(reconcileAfter(0)).To(Equal(again(cooled)))
		Expect(cluster.Store.Delete(ctx, stored())).To(Succeed())
		create()
		answer = failed("Missing", "It is missing", nil)
		Expect(reconcileAfter(0)).To(Equal(again(cooled)))
		Expect(probe().Status).To(Equal(metav1.ConditionFalse))
	})

	It("spreads the first round after a restart, and a further restart does not put it off", func() {
		now := cluster.Clock.Now().Add(17 * time.Second)
		var bySixth [6]int
		for i := range 600 {
			turn := nextTurn(fmt.Sprint("c-", i), now, time.Minute)
			bySixth[turn.Sub(now)/(10*time.Second)]++
			Expect(nextTurn(fmt.Sprint("c-", i), now.Add(turn.Sub(now)/2), time.Minute)).To(Equal(turn))
		}
		Expect(bySixth).To(HaveEach(BeNumerically("~", 100, 30)))
	})
})
