package accounts

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

var _ = Describe("A pool", func() {
	var (
		w    *fixture
		pool *v1alpha1.AccountPool
	)
	newPool := func(name string) *v1alpha1.AccountPool {
		p := &v1alpha1.AccountPool{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       v1alpha1.AccountPoolSpec{Size: 2, Email: "aws@example.com"},
		}
		Expect(w.api.Create(ctx, p)).To(Succeed())
		return p
	}
	resize := func(size int32) {
		fresh(w, pool).Spec.Size = size
		Expect(w.api.Update(ctx, pool)).To(Succeed())
	}
	condition := func() metav1.Condition { return fresh(w, pool).Status.Conditions[0] }
	BeforeEach(func() {
		w = newFixture()
		pool = newPool("main")
	})

	It("creates Accounts of its own, each with its own email", func() {
		w.clock.Add(w.step(pool))
		w.clock.Add(w.step(pool))
		w.step(pool)
		accounts := w.allAccounts()
		Expect(accounts).To(HaveLen(2))
		Expect(metav1.IsControlledBy(accounts[0], pool)).To(BeTrue())
		Expect(accounts[0].Spec.Email).To(MatchRegexp(`^aws\+[0-9a-f]{10}@example\.com$`))
		Expect(accounts[1].Spec.Email).NotTo(Equal(accounts[0].Spec.Email))
		Expect(poolOf(ctx, accounts[0])).To(HaveExactElements(HaveField("Name", "main")))
		Expect(fresh(w, pool).Status.Waiting).To(BeEquivalentTo(2))
		Expect(condition().Reason).To(Equal("Filling"))
	})

	DescribeTable("with one available Account, and another that is", func(change func(*v1alpha1.Account), age time.Duration, satisfied, grows bool) {
		w.account("available", ready)
		w.account("other", change)
		w.clock.Add(age)
		w.step(pool)
		Expect(condition().Status == metav1.ConditionTrue).To(Equal(satisfied))
		Expect(len(w.allAccounts()) == 3).To(Equal(grows))
	},
		Entry("Ready", ready, time.Hour, true, false),
		Entry("Creating", func(a *v1alpha1.Account) { a.Status.State = v1alpha1.AccountCreating }, time.Hour, true, false),
		Entry("stateless and young", func(*v1alpha1.Account) {}, 24*time.Minute, false, false),
		Entry("stateless and old", func(*v1alpha1.Account) {}, 26*time.Minute, false, true),
		Entry("paused", pause, time.Minute, false, true),
		Entry("Failed", func(a *v1alpha1.Account) { a.Status.State = v1alpha1.AccountFailed }, time.Minute, false, true),
		Entry("claimed", func(a *v1alpha1.Account) { ready(a); a.Spec.Claim = &v1alpha1.AccountClaimReference{} }, time.Minute, false, true),
		Entry("a customer's", func(a *v1alpha1.Account) { ready(a); a.Spec.CustomerOwned = true }, time.Minute, false, true),
		Entry("in another pool", func(a *v1alpha1.Account) { ready(a); a.Labels = nil }, time.Minute, false, true),
	)

	It("keeps the place of a stateless Account of any age in FedRAMP mode", func() {
		w.configure(func(s *Settings) { s.FedRAMP = true })
		w.account("a")
		w.account("b")
		w.clock.Add(100 * time.Hour)
		Expect(w.step(pool)).To(BeZero())
		Expect(w.allAccounts()).To(HaveLen(2))
	})

	It("fails an overdue Account before it replaces it", func() {
		a := w.account("a")
		w.account("b", ready)
		w.clock.Add(w.step(pool))
		w.step(pool)
		Expect(w.stateOf(a)).To(Equal("Failed/AccountLimitTimeout"))
		Expect(w.allAccounts()).To(HaveLen(3))
	})

	Describe("keeps its gap", func() {
		It("to the fraction of a second, however often it is called", func() {
			w.clock.Add(900 * time.Millisecond)
			Expect(w.step(pool)).To(Equal(31 * time.Second))
			w.clock.Add(30*time.Second + 999*time.Millisecond)
			Expect(w.step(pool)).To(Equal(time.Millisecond))
			Expect(w.allAccounts()).To(HaveLen(1))
		})

		It("when the cache shows neither the stored time nor the Account", func() {
			w.freeze(pool)
			w.step(pool)
			Expect(w.api.Delete(ctx, w.allAccounts()[0])).To(Succeed())
			w.step(pool)
			Expect(w.allAccounts()).To(BeEmpty())
		})

		It("when the time cannot be stored", func() {
			w.refuse("status *v1alpha1.AccountPool", 1)
			Expect(w.try(pool)).Error().To(MatchError(errDown))
			Expect(w.allAccounts()).To(BeEmpty())
		})

		It("after a creation that took longer than the margin", func() {
			w.beforeWrite = func(write string) error {
				if strings.HasPrefix(write, "create") {
					w.clock.Add(10 * time.Second)
				}
				return nil
			}
			w.step(pool)
			w.clock.Add(29 * time.Second)
			w.step(pool)
			Expect(w.allAccounts()).To(HaveLen(1))
		})
	})

	It("does not overshoot when the cache lacks its Accounts", func() {
		resize(1)
		w.clock.Add(w.step(pool))
		w.freeze(pool)
		w.step(pool)
		Expect(w.allAccounts()).To(HaveLen(1))
	})

	It("deletes its newest waiting Accounts when it shrinks, and no other", func() {
		w.clock.Add(w.step(pool))
		w.clock.Add(w.step(pool))
		oldest := w.allAccounts()[0].Name
		w.account("by-hand")
		resize(1)
		w.step(pool)
		Expect(w.allAccounts()).To(HaveExactElements(HaveField("Name", oldest), HaveField("Name", "by-hand")))
	})

	It("names the limit for as long as it holds, and writes that once", func() {
		resize(1)
		w.setLimit("0")
		a := w.account("a")
		w.step(a)
		w.step(pool)
		w.writes = nil
		w.step(pool)
		Expect(w.writes).To(BeEmpty())
		w.clock.Add(26 * time.Minute)
		w.step(a)
		w.eventsSoFar()
		w.step(pool)
		w.step(pool)
		Expect(condition().Reason).To(Equal("AccountLimit"))
		Expect(condition().Message).To(ContainSubstring("limit of 0"))
		Expect(condition().ObservedGeneration).To(Equal(pool.Generation))
		Expect(w.eventsSoFar()).To(BeEmpty())
	})

	DescribeTable("is woken by an Account", func(change func(*v1alpha1.Account), woken bool) {
		before := w.account("a")
		after := before.DeepCopy()
		change(after)
		Expect(mattersToPool(event.UpdateEvent{ObjectOld: before, ObjectNew: after})).To(Equal(woken))
	},
		Entry("that changes state", func(a *v1alpha1.Account) { a.Status.State = v1alpha1.AccountFailed }, true),
		Entry("that is blocked", func(a *v1alpha1.Account) { w.visit(a).set("", reasonBlocked, "full") }, true),
		Entry("that is paused", pause, true),
		Entry("whose spec changes", func(a *v1alpha1.Account) { a.Generation++ }, true),
		Entry("that leaves it", func(a *v1alpha1.Account) { a.Labels = nil }, true),
		Entry("that is being deleted", func(a *v1alpha1.Account) { a.DeletionTimestamp = new(metav1.NewTime(w.clock.Now())) }, true),
		Entry("but not for a finalizer", func(a *v1alpha1.Account) { a.Finalizers = []string{finalizer} }, false),
	)

	It("refuses a name that cannot be a label", func() {
		pool = newPool(strings.Repeat("x", 64))
		w.step(pool)
		Expect(condition().Reason).To(Equal("NameTooLong"))
		Expect(w.allAccounts()).To(BeEmpty())
	})
})
