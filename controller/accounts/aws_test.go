package accounts

import (
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// brokenServer answers 500, and counts how often.
type brokenServer struct{ calls int }

func (s *brokenServer) Do(*http.Request) (*http.Response, error) {
	s.calls++
	return &http.Response{
		StatusCode: http.StatusInternalServerError, Header: http.Header{},
		Body: io.NopCloser(strings.NewReader(`{"__type": "ServiceException"}`)),
	}, nil
}

var _ = Describe("The AWS client", func() {
	It("retries a read with the given jitter, and never retries CreateAccount", func() {
		server, draws := &brokenServer{}, 0
		s := &shared{settings: DefaultSettings(), aws: NewOrganizations(
			aws.Config{Region: "us-east-1", Credentials: aws.AnonymousCredentials{}, HTTPClient: server, RetryMaxAttempts: 4},
			func() float64 { draws++; return 0 },
		)}
		Expect(s.createAccount(ctx, "name", "aws@example.com")).Error().To(MatchError(ContainSubstring("ServiceException")))
		Expect(server.calls).To(Equal(1))
		Expect(s.describeRequest(ctx, "car-1")).Error().To(HaveOccurred())
		Expect(server.calls).To(Equal(1 + 4))
		Expect(draws).To(Equal(3))
	})
})

var _ = DescribeTable("Settings are refused", func(change func(*Settings), message string) {
	s := DefaultSettings()
	Expect(s.Validate()).To(Succeed())
	change(&s)
	Expect(s.Validate()).To(MatchError(ContainSubstring(message)))
},
	Entry("without a ConfigMap", func(s *Settings) { s.LimitConfigMap = "" }, "must name a ConfigMap"),
	Entry("with a negative gap", func(s *Settings) { s.CreationGap.Duration = -time.Second }, "creationGap must not be negative"),
	Entry("with no time between retries", func(s *Settings) { s.LimitRetry.Duration = 0 }, "limitRetry must be above zero"),
	Entry("if a request could outlive its settle time", func(s *Settings) { s.SettleTime.Duration = time.Second }, "could be sent twice"),
)
