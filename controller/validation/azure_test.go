package validation

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/benbjohnson/clock"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/fakecluster"
)

type cannedReply struct {
	status           int
	body, retryAfter string
}

// cannedAzure answers by the last part of the path, and 200 if it has no reply for that.
type cannedAzure struct {
	replies map[string]cannedReply
	asked   []string
}

func (c *cannedAzure) RoundTrip(r *http.Request) (*http.Response, error) {
	c.asked = append(c.asked, r.URL.Path)
	reply, ok := c.replies[path.Base(r.URL.Path)]
	if !ok {
		reply = cannedReply{status: http.StatusOK, body: "{}"}
	} else if reply.status == 0 {
		return nil, errors.New("connection refused")
	}
	w := httptest.NewRecorder()
	w.Header().Set("Retry-After", reply.retryAfter)
	w.WriteHeader(reply.status)
	_, err := io.WriteString(w, reply.body)
	response := w.Result()
	response.Request = r
	return response, err
}

var _ = Describe("the Azure validations", func() {
	var (
		canned *cannedAzure
		a      *azure
		spec   = v1alpha1.HostedClusterSpec{SubscriptionID: "sub", ResourceGroup: "group", Identities: []v1alpha1.IdentityName{"c", "b", "a", "c"}}
		gone   = cannedReply{status: 404, body: `{"error": {"code": "NotFound", "message": "secret"}}`}
	)
	BeforeEach(func() {
		canned = &cannedAzure{replies: map[string]cannedReply{}}
		settings := DefaultSettings()
		settings.Endpoint = "https://arm.invalid"
		a = newAzure(settings, clock.NewMock(), &fake.TokenCredential{}, &http.Client{Transport: canned})
	})

	It("reads every page of providers, ignores case, and names those not registered", func() {
		canned.replies["providers"] = cannedReply{status: 200, body: `{"nextLink": "https://arm.invalid/more", "value": [
			{"namespace": "Microsoft.Storage", "registrationState": "Unregistering"}, {}]}`}
		canned.replies["more"] = cannedReply{status: 200, body: `{"value": [{"namespace": "microsoft.network", "registrationState": "Registered"}]}`}
		Expect(a.providersRegistered(ctx, spec)).To(And(HaveField("Outcome", Failed),
			HaveField("UserMessage", HaveSuffix(": Microsoft.Compute, Microsoft.Storage"))))
	})

	It("names every missing identity once, sorted", func() {
		canned.replies["c"], canned.replies["a"] = gone, gone
		Expect(a.identitiesExist(ctx, spec)).To(And(HaveField("Outcome", Failed),
			HaveField("UserMessage", "These managed identities do not exist: a, c"), HaveField("ProviderMessage", ContainSubstring("secret"))))
	})

	It("gives no partial list of identities", func() {
		canned.replies["a"], canned.replies["b"] = gone, cannedReply{status: 500}
		Expect(a.identitiesExist(ctx, spec).Outcome).To(Equal(Unknown))
	})

	It("fails on a missing subscription", func() {
		canned.replies["providers"] = gone
		Expect(a.providersRegistered(ctx, spec).Reason).To(Equal("SubscriptionNotFound"))
	})

	DescribeTable("one reply makes one result",
		func(reply cannedReply, outcome Outcome, report bool, retry time.Duration) {
			canned.replies["group"] = reply
			result := a.groupExists(ctx, spec)
			Expect(result).To(And(HaveField("Outcome", outcome), HaveField("ReportError", report), HaveField("RetryAfter", retry)))
			Expect(result.UserMessage).NotTo(ContainSubstring("secret"))
			Expect(wellFormed(result)).To(Equal(*result))
			Expect(canned.asked).To(HaveLen(1), "the SDK must not retry")
		},
		Entry("found", cannedReply{status: 200, body: "{}"}, Passed, false, time.Duration(0)),
		Entry("not found", gone, Failed, false, time.Duration(0)),
		Entry("a proxy's 404", cannedReply{status: 404, body: "secret"}, Unknown, true, time.Duration(0)),
		Entry("throttled briefly", cannedReply{status: 429, retryAfter: "1"}, Unknown, false, time.Minute),
		Entry("throttled for long", cannedReply{status: 429, retryAfter: "300"}, Unknown, false, 5*time.Minute),
		Entry("throttled for a year", cannedReply{status: 429, retryAfter: "31536000"}, Unknown, false, time.Hour),
		Entry("throttled for longer than a number holds", cannedReply{status: 429, retryAfter: "99999999999999999999"}, Unknown, false, time.Hour),
		Entry("throttled until a date", cannedReply{status: 429, retryAfter: "Thu, 01 Jan 1970 00:07:00 GMT"}, Unknown, false, 7*time.Minute),
		Entry("throttled until a date that is past", cannedReply{status: 429, retryAfter: "Wed, 31 Dec 1969 00:00:00 GMT"}, Unknown, false, time.Duration(0)),
		Entry("an outage", cannedReply{status: 503, body: "secret"}, Unknown, true, time.Duration(0)),
		Entry("forbidden", cannedReply{status: 403, body: "secret"}, Unknown, true, time.Duration(0)),
		Entry("garbled", cannedReply{status: 200, body: "secret"}, Unknown, true, time.Duration(0)),
		Entry("no connection", cannedReply{}, Unknown, true, time.Duration(0)),
	)

	It("looks for a pool's identities in its cluster's group", func(ctx context.Context) {
		store := fakecluster.New().Store
		pool := &v1alpha1.NodePool{Spec: v1alpha1.NodePoolSpec{Cluster: "c", Identities: []v1alpha1.IdentityName{"kubelet"}}}
		identities := poolValidations(a, store)[1]
		Expect(identities.Run(ctx, pool)).To(And(HaveField("Outcome", Unknown), HaveField("ReportError", false)))

		Expect(store.Create(ctx, &v1alpha1.HostedCluster{ObjectMeta: metav1.ObjectMeta{Name: "c"}, Spec: spec})).To(Succeed())
		Expect(identities.Run(ctx, pool).Outcome).To(Equal(Passed))
		Expect(canned.asked).To(Equal([]string{"/subscriptions/sub/resourceGroups/group/providers/Microsoft.ManagedIdentity/userAssignedIdentities/kubelet"}))
	})
})
