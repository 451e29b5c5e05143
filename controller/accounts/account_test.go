package accounts

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

const accountStatus = "status *v1alpha1.Account"

var _ = Describe("An Account", func() {
	var (
		w *fixture
		a *v1alpha1.Account
	)
	BeforeEach(func() {
		w = newFixture()
		a = w.account("a")
	})

	It("goes through Creating to Ready, and writes nothing in between or after", func() {
		Expect(w.step(a)).To(Equal(15 * time.Second))
		Expect(w.stateOf(a)).To(Equal("Creating/Creating"))
		w.writes = nil
		Expect(w.step(a)).To(Equal(15 * time.Second))
		Expect(w.writes).To(BeEmpty())

		w.aws.succeed(0)
		Expect(w.step(a)).To(BeZero())
		Expect(w.step(a)).To(BeZero())
		Expect(w.stateOf(a)).To(Equal("Ready/Created"))
		Expect(a.Status.AccountID).To(Equal("000000000000"))
		Expect(w.writes).To(HaveLen(1))
		Expect(w.eventsSoFar()).To(HaveExactElements(HavePrefix("Normal Creating"), HavePrefix("Normal Created")))
	})

	It("is left alone while paused", func() {
		zombie := w.account("zombie", pause)
		w.clock.Add(time.Hour)
		Expect(w.step(zombie)).To(BeZero())
		Expect(w.writes).To(BeEmpty())
	})

	It("fails without an email", func() {
		b := w.account("b", func(b *v1alpha1.Account) { b.Spec.Email = "" })
		w.step(b)
		Expect(w.stateOf(b)).To(Equal("Failed/EmailMissing"))
	})

	It("has an AWS name that fits, and that a namesake does not share", func() {
		long := strings.Repeat("x", 200)
		first, second := w.account(long+"1"), w.account(long+"2")
		Expect(awsName(first)).To(HaveLen(50))
		Expect(awsName(first)).NotTo(Equal(awsName(second)))
	})

	Describe("when a request's fate is unknown", func() {
		It("sends none before the intent is stored", func() {
			w.refuse(accountStatus, 1)
			Expect(w.try(a)).Error().To(MatchError(errDown))
			Expect(w.aws.attempts).To(BeZero())
		})

		It("sends none on a stale copy", func() {
			a.Finalizers = []string{finalizer}
			Expect(w.api.Update(ctx, a)).To(Succeed())
			w.freeze(a)
			w.step(a)
			w.step(a)
			Expect(w.aws.attempts).To(Equal(1))
		})

		DescribeTable("finds the request by name", func(mishap func()) {
			w.aws.begin("somebody-else")
			mishap()
			_, _ = w.try(a)
			Expect(fresh(w, a).Status.Creation.RequestID).To(BeEmpty())
			w.restart()
			w.aws.succeed(1)
			w.clock.Add(w.step(a))
			w.step(a)
			Expect(w.stateOf(a)).To(Equal("Ready/Created"))
			Expect(a.Status.AccountID).To(Equal("000000000001"))
			Expect(w.aws.attempts).To(Equal(1))
		},
			Entry("after a lost reply", func() { w.aws.loseReply = true }),
			Entry("after a crash before its ID was stored", func() { w.refuse(accountStatus, 2) }),
		)

		It("sends another only after a minute without a trace of the first", func() {
			w.aws.refusal = errDown
			Expect(w.step(a)).To(Equal(time.Minute))
			w.aws.refusal = nil
			w.clock.Add(59 * time.Second)
			Expect(w.step(a)).To(Equal(time.Second))
			Expect(w.aws.attempts).To(Equal(1))
			w.clock.Add(time.Second)
			w.aws.outage = errDown
			Expect(w.try(a)).Error().To(MatchError(errDown))
			Expect(w.aws.attempts).To(Equal(1))
			w.aws.outage = nil
			w.step(a)
			Expect(w.aws.attempts).To(Equal(2))
		})

		It("takes the account of a first request that showed up after the second", func() {
			w.aws.refusal = errDown
			w.clock.Add(w.step(a))
			w.aws.refusal = nil
			w.step(a)
			w.aws.begin(awsName(a))
			w.aws.succeed(1)
			w.aws.fail(0, types.CreateAccountFailureReasonEmailAlreadyExists)
			w.step(a)
			w.step(a)
			Expect(w.stateOf(a)).To(Equal("Ready/Created"))
		})
	})

	DescribeTable("treats AWS's refusal", func(refusal error, state string) {
		w.aws.refusal = refusal
		Expect(w.step(a)).To(Equal(time.Minute))
		Expect(w.stateOf(a)).To(Equal(state))
	},
		Entry("for its rate as a timed retry", &types.TooManyRequestsException{}, "Creating/Creating"),
		Entry("of a sixth creation as a timed retry",
			&types.ConstraintViolationException{Reason: types.ConstraintViolationExceptionReasonAccountCreationRateLimitExceeded}, "Creating/Creating"),
		Entry("for its quota as final",
			&types.ConstraintViolationException{Reason: types.ConstraintViolationExceptionReasonAccountNumberLimitExceeded}, "Failed/AWSQuotaExceeded"),
		Entry("of its input as final", &types.InvalidInputException{}, "Failed/CreationFailed"),
		Entry("of the caller as final", &types.AccessDeniedException{}, "Failed/AWSRefused"),
		Entry("of the region as final", &types.UnsupportedAPIEndpointException{}, "Failed/AWSRefused"),
		Entry("with an undeclared error as final", answer(400, "ExpiredTokenException"), "Failed/AWSRefused"),
		Entry("with an undeclared throttle as a timed retry", answer(400, "ThrottlingException"), "Creating/Creating"),
		Entry("that is a timeout as no answer", answer(400, "RequestTimeoutException"), "Creating/Creating"),
		Entry("that is its own failure as no answer", answer(500, "ServiceException"), "Creating/Creating"),
	)

	It("says so while AWS refuses to tell how its request stands", func() {
		w.step(a)
		w.aws.outage = &types.AccessDeniedException{}
		Expect(w.try(a)).Error().To(HaveOccurred())
		Expect(w.stateOf(a)).To(Equal("Creating/AWSRefused"))
		w.aws.outage = nil
		w.step(a)
		Expect(w.stateOf(a)).To(Equal("Creating/Creating"))
	})

	It("fails when its email is taken, and is removed an hour later", func() {
		w.step(a)
		w.aws.fail(0, types.CreateAccountFailureReasonEmailAlreadyExists)
		w.step(a)
		Expect(w.stateOf(a)).To(Equal("Failed/CreationFailed"))
		Expect(a.Status.Conditions[0].Message).To(ContainSubstring("EMAIL_ALREADY_EXISTS"))
		Expect(w.step(a)).To(Equal(time.Hour))
		w.clock.Add(time.Hour)
		w.step(a)
		w.step(a)
		Expect(w.gone(a)).To(BeTrue())
	})

	Describe("whose creation takes over 25 minutes", func() {
		BeforeEach(func() {
			w.step(a)
			w.clock.Add(25*time.Minute - time.Second)
			Expect(w.step(a)).To(Equal(time.Second))
			w.clock.Add(time.Second)
		})

		It("fails even if AWS cannot be asked", func() {
			w.aws.outage = errDown
			Expect(w.try(a)).Error().To(MatchError(errDown))
			Expect(w.stateOf(a)).To(Equal("Failed/CreationTimeout"))
		})

		It("stays as the record of an account that arrives late", func() {
			w.step(a)
			w.clock.Add(2 * time.Hour)
			Expect(w.step(a)).To(Equal(5 * time.Minute))
			w.aws.succeed(0)
			w.step(a)
			w.step(a)
			Expect(w.stateOf(a)).To(Equal("Failed/CreationTimeout"))
			Expect(a.Status.AccountID).NotTo(BeEmpty())
			Expect(a.DeletionTimestamp).To(BeNil())
		})
	})

	Describe("that is deleted", func() {
		It("waits for its creation, then names the account that it leaves", func() {
			w.step(a)
			w.setLimit("0")
			Expect(w.api.Delete(ctx, a)).To(Succeed())
			w.step(a)
			Expect(w.gone(a)).To(BeFalse())
			w.aws.succeed(0)
			w.step(a)
			for _, write := range []string{"create *v1.Event", "update *v1alpha1.Account"} {
				w.refuse(write, 1)
				Expect(w.try(a)).Error().To(MatchError(errDown))
				Expect(w.gone(a)).To(BeFalse())
			}
			w.step(a)
			Expect(w.gone(a)).To(BeTrue())
			Expect(w.aws.closed).To(BeEmpty())
			var events eventsv1.EventList
			Expect(w.api.List(ctx, &events)).To(Succeed())
			Expect(events.Items).To(HaveExactElements(And(
				HaveField("Reason", "LeftOpen"), HaveField("Note", "AWS account 000000000000 stays in the organization"))))
		})

		It("sends no further request", func() {
			w.aws.refusal = errDown
			w.clock.Add(w.step(a))
			Expect(w.api.Delete(ctx, a)).To(Succeed())
			w.step(a)
			w.step(a)
			Expect(w.gone(a)).To(BeTrue())
			Expect(w.aws.attempts).To(Equal(1))
		})

		It("closes its account if so set, whatever fails on the way", func() {
			w.configure(func(s *Settings) { s.CloseOnDelete = true })
			w.step(a)
			w.aws.succeed(0)
			w.step(a)
			Expect(w.api.Delete(ctx, a)).To(Succeed())
			w.aws.outage = errDown
			Expect(w.try(a)).Error().To(HaveOccurred())
			w.aws.outage = nil
			w.refuse("update *v1alpha1.Account", 1)
			Expect(w.try(a)).Error().To(HaveOccurred())
			w.step(a)
			Expect(w.gone(a)).To(BeTrue())
			Expect(w.aws.closed).To(Equal([]string{"000000000000"}))
		})

		It("says so while AWS refuses to close its account", func() {
			w.configure(func(s *Settings) { s.CloseOnDelete = true })
			w.step(a)
			w.aws.succeed(0)
			w.step(a)
			Expect(w.api.Delete(ctx, a)).To(Succeed())
			w.aws.outage = &types.AccessDeniedException{}
			Expect(w.try(a)).Error().To(HaveOccurred())
			Expect(fresh(w, a).Status.Conditions).To(ContainElement(And(HaveField("Type", "Closed"), HaveField("Message", ContainSubstring("AccessDenied")))))
		})

		It("never closes an account that it did not create", func() {
			w.configure(func(s *Settings) { s.CloseOnDelete = true })
			b := w.account("b", ready, func(b *v1alpha1.Account) { b.Finalizers = []string{finalizer} })
			Expect(w.api.Delete(ctx, b)).To(Succeed())
			w.step(b)
			Expect(w.gone(b)).To(BeTrue())
			Expect(w.aws.closed).To(BeEmpty())
		})
	})
})
