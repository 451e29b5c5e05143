package accounts

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

var _ = Describe("A claim", func() {
	var (
		w     *fixture
		claim *v1alpha1.AccountClaim
	)
	newClaim := func(name string) *v1alpha1.AccountClaim {
		c := &v1alpha1.AccountClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       v1alpha1.AccountClaimSpec{Pool: "main"},
		}
		Expect(w.api.Create(ctx, c)).To(Succeed())
		return c
	}
	reason := func() string { return fresh(w, claim).Status.Conditions[0].Reason }
	BeforeEach(func() {
		w = newFixture()
		claim = newClaim("first")
	})

	It("takes the oldest available Account away from its pool, in two writes", func() {
		old := w.account("z", ready, func(a *v1alpha1.Account) {
			a.OwnerReferences = []metav1.OwnerReference{{Kind: "AccountPool", Name: "main"}}
		})
		w.clock.Add(time.Second)
		w.account("a", ready)
		w.step(claim)
		w.step(claim)
		Expect(reason()).To(Equal("Bound"))
		Expect(claim.Status.AccountID).To(Equal("id-of-z"))
		Expect(fresh(w, old).Spec.Claim.UID).To(Equal(claim.UID))
		Expect(old.OwnerReferences).To(BeEmpty())
		Expect(w.writes).To(HaveLen(2))
	})

	It("waits while no Account suits it, and is woken by one that does", func() {
		w.account("stateless")
		w.account("paused", ready, pause)
		w.account("elsewhere", ready, func(a *v1alpha1.Account) { a.Labels[v1alpha1.AccountPoolLabel] = "other" })
		w.step(claim)
		Expect(reason()).To(Equal("PoolEmpty"))

		r := &claimReconciler{w.shared}
		for _, a := range w.allAccounts() {
			Expect(r.interestedIn(ctx, a)).To(BeEmpty())
		}
		w.clock.Add(time.Second)
		newClaim("a-later-one")
		Expect(r.interestedIn(ctx, w.account("new", ready))).To(HaveExactElements(HaveField("Name", "first"), HaveField("Name", "a-later-one")))
	})

	It("takes no second Account after a crash between its writes, even on a stale cache", func() {
		a, b := w.account("a", ready), w.account("b", ready)
		w.freeze(claim, a, b)
		w.refuse("status *v1alpha1.AccountClaim", 1)
		Expect(w.try(claim)).Error().To(MatchError(errDown))
		w.step(claim)
		Expect(fresh(w, claim).Status.Account).To(Equal("a"))
		Expect(fresh(w, b).Spec.Claim).To(BeNil())
	})

	It("does not get an Account that a stale cache still shows as free", func() {
		a, second := w.account("a", ready), newClaim("second")
		w.freeze(claim, second, a)
		w.step(claim)
		w.step(second)
		Expect(fresh(w, second).Status.Account).To(BeEmpty())
		Expect(fresh(w, a).Spec.Claim.Name).To(Equal("first"))
	})

	It("does not inherit the Account of an earlier claim of its name", func() {
		w.account("a", ready)
		w.step(claim)
		Expect(w.api.Delete(ctx, claim)).To(Succeed())
		claim = newClaim("first")
		w.step(claim)
		Expect(reason()).To(Equal("PoolEmpty"))
	})

	It("waits, and says why, while AWS cannot tell whether an account is open", func() {
		w.account("a", ready)
		w.aws.outage = errDown
		Expect(w.try(claim)).Error().To(MatchError(errDown))
		Expect(reason()).To(Equal("AWSUnavailable"))
		w.aws.outage = nil
		w.step(claim)
		Expect(reason()).To(Equal("Bound"))
	})

	It("shares one listing with the claims that came before it was made", func() {
		second := newClaim("second")
		w.account("a", ready)
		w.account("b", ready)
		w.clock.Add(2 * time.Second)
		w.step(claim)
		w.step(second)
		Expect(fresh(w, second).Status.Account).To(Equal("b"))
		Expect(w.aws.polls).To(Equal(1))
	})

	It("reports a lost Account once it is really gone, and takes no other", func() {
		a, b := w.account("a", ready), w.account("b", ready)
		w.step(claim)
		w.freeze(claim, b)
		w.step(claim)
		Expect(reason()).To(Equal("Bound"))
		Expect(w.api.Delete(ctx, a)).To(Succeed())
		w.step(claim)
		Expect(reason()).To(Equal("AccountLost"))
		Expect(fresh(w, b).Spec.Claim).To(BeNil())
	})
})
