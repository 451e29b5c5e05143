package accounts

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

const blocked = "/AccountLimit"

var _ = Describe("The account limit", func() {
	var (
		w    *fixture
		a, b *v1alpha1.Account
	)
	BeforeEach(func() {
		w = newFixture()
		w.aws.accounts = []types.Account{{Name: new("management")}, {Name: new("old"), State: types.AccountStateClosed}}
		w.setLimit("3")
		a, b = w.account("a"), w.account("b")
	})

	DescribeTable("gives its last place away once", func(between func()) {
		w.step(a)
		between()
		w.step(b)
		Expect(w.stateOf(a)).To(Equal("Creating/Creating"))
		Expect(w.stateOf(b)).To(Equal(blocked))
		Expect(b.Status.Conditions[0].Message).To(Equal("the account limit of 3, set in ConfigMap ctrlsim-system/account-limit, is reached"))
	},
		Entry("to a creation begun since the poll", func() {}),
		Entry("to one in progress at the poll", func() { w.restart() }),
		Entry("to one that ends during the poll", func() { w.restart(); w.aws.onPoll = func() { w.aws.succeed(0) } }),
		Entry("to one that AWS does not show yet", func() { w.restart(); w.aws.requests = nil }),
	)

	It("counts each creation once after a poll", func() {
		w.setLimit("5")
		w.step(a)
		w.step(b)
		w.aws.succeed(0)
		w.clock.Add(5 * time.Minute)
		c := w.account("c")
		w.step(c)
		Expect(w.stateOf(c)).To(Equal("Creating/Creating"))
	})

	It("polls every five minutes, and so sees others' creations", func() {
		w.setLimit("0")
		w.step(a)
		w.aws.begin("by-hand")
		w.clock.Add(5*time.Minute - time.Second)
		w.step(a)
		Expect(w.aws.polls).To(Equal(1))
		w.clock.Add(time.Second)
		w.setLimit("3")
		w.step(a)
		Expect(w.aws.polls).To(Equal(2))
		Expect(w.stateOf(a)).To(Equal(blocked))
	})

	It("lets a second attempt use the first one's place, unless it has been lowered", func() {
		w.aws.refusal = errDown
		w.clock.Add(w.step(a))
		w.clock.Add(w.step(a))
		Expect(w.aws.attempts).To(Equal(2))
		w.setLimit("2")
		w.step(a)
		Expect(w.aws.attempts).To(Equal(2))
	})

	It("creates nothing while the organization cannot be counted", func() {
		w.aws.outage = errDown
		Expect(w.try(a)).Error().To(MatchError(errDown))
		w.aws.outage = &types.TooManyRequestsException{}
		Expect(w.step(a)).To(Equal(15 * time.Second))
		Expect(w.aws.attempts).To(BeZero())
	})

	DescribeTable("is read from the ConfigMap", func(limit, state, message string) {
		w.setLimit(limit)
		w.step(a)
		Expect(w.stateOf(a)).To(Equal(state))
		Expect(a.Status.Conditions[0].Message).To(ContainSubstring(message))
	},
		Entry("with a line end", " 3\r\n", "Creating/Creating", "asking AWS"),
		Entry("empty", "", blocked, `must be a whole number, but is ""`),
		Entry("in words", "many", blocked, `but is "many"`),
		Entry("negative", "-1", blocked, `but is "-1"`),
	)

	It("blocks all without the ConfigMap", func() {
		Expect(w.api.Delete(ctx, limitConfigMap(""))).To(Succeed())
		w.step(a)
		Expect(w.stateOf(a)).To(Equal(blocked))
		Expect(a.Status.Conditions[0].Message).To(ContainSubstring("does not exist"))
	})

	It("blocks the others until the next poll when AWS's own quota fails one", func() {
		w.setLimit("100")
		w.step(a)
		w.aws.fail(0, types.CreateAccountFailureReasonAccountLimitExceeded)
		w.step(a)
		Expect(w.stateOf(a)).To(Equal("Failed/AWSQuotaExceeded"))
		w.clock.Add(w.step(b))
		Expect(w.stateOf(b)).To(Equal(blocked))
		w.step(b)
		Expect(w.stateOf(b)).To(Equal("Creating/Creating"))
	})

	Describe("when reached", func() {
		BeforeEach(func() { w.setLimit("2") })

		It("makes an Account retry every 5 minutes and fail after 25", func() {
			for range 5 {
				Expect(w.step(a)).To(Equal(5 * time.Minute))
				w.clock.Add(5 * time.Minute)
			}
			Expect(w.writes).To(HaveLen(1))
			w.clock.Add(w.step(a))
			w.step(a)
			Expect(w.stateOf(a)).To(Equal("Failed/AccountLimitTimeout"))
			Expect(a.Status.FailureTime.Sub(a.CreationTimestamp.Time)).To(Equal(25*time.Minute + time.Second))
			Expect(w.eventsSoFar()).To(HaveExactElements(HavePrefix("Warning AccountLimit "), HavePrefix("Warning AccountLimitTimeout ")))
		})

		DescribeTable("and then raised, lets no Account start past its 25 minutes", func(before, during time.Duration) {
			w.setLimit("100")
			w.clock.Add(before)
			w.aws.onPoll = func() { w.clock.Add(during) }
			w.step(a)
			Expect(w.aws.attempts).To(BeZero())
		},
			Entry("to the second", 25*time.Minute, time.Duration(0)),
			Entry("after a slow poll", 24*time.Minute, time.Minute),
		)

		It("makes an Account wait for ever in FedRAMP mode", func() {
			w.configure(func(s *Settings) { s.FedRAMP = true })
			w.clock.Add(100 * time.Hour)
			Expect(w.step(a)).To(Equal(5 * time.Minute))
			Expect(w.stateOf(a)).To(Equal(blocked))
			w.setLimit("3")
			w.aws.refusal = errDown
			w.clock.Add(w.step(a))

			By("also between two attempts")
			w.setLimit("2")
			w.step(a)
			w.clock.Add(100 * time.Hour)
			Expect(w.step(a)).To(Equal(5 * time.Minute))
			w.setLimit("3")
			w.aws.refusal = nil
			w.step(a)
			w.step(a)
			Expect(w.stateOf(a)).To(Equal("Creating/Creating"))
			Expect(w.aws.attempts).To(Equal(2))
		})

		DescribeTable("does not touch", func(change func(*v1alpha1.Account), state string) {
			c := w.account("c", change)
			w.clock.Add(time.Hour)
			w.step(c)
			Expect(w.stateOf(c)).To(Equal(state))
			Expect(w.aws.polls + w.aws.attempts).To(BeZero())
		},
			Entry("a customer's account", func(c *v1alpha1.Account) { c.Spec.CustomerOwned = true }, "/AwaitingAccountID"),
			Entry("one that names its ID", func(c *v1alpha1.Account) { c.Spec.AccountID = "123456789012" }, "Ready/Adopted"),
			Entry("one that has an ID on record", func(c *v1alpha1.Account) { c.Status.AccountID = "123456789012" }, "Ready/Adopted"),
		)
	})
})
