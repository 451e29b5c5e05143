package accounts

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	. "github.com/onsi/gomega"

	"github.com/ctrlsim/ctrlsim/sim"
)

const fastCreation = `"rates": {"CreateAccount": {"perSecond": 1000, "burst": 1000}}`

type inProcess struct{ http.Handler }

func (p inProcess) Do(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	p.ServeHTTP(w, r)
	return w.Result(), nil
}

// organization is the model with the real SDK in front of it.
type organization struct {
	*WithT
	t     *testing.T
	model sim.Service
	sdk   *sdk.Client
}

func newSDK(cfg aws.Config) *sdk.Client {
	cfg.Region, cfg.Credentials = "us-east-1", aws.AnonymousCredentials{}
	return sdk.NewFromConfig(cfg, func(o *sdk.Options) { o.Retryer = aws.NopRetryer{} })
}

func configure(model sim.Service, settings string) error {
	return model.Configure(func(into any) error { return json.Unmarshal([]byte("{"+settings+"}"), into) })
}

// onVirtualTime runs a test against a new model.
func onVirtualTime(t *testing.T, settings string, test func(organization)) {
	synctest.Test(t, func(t *testing.T) {
		o := organization{WithT: NewWithT(t), t: t, model: NewOrganizations()}
		o.Expect(configure(o.model, settings)).To(Succeed())
		o.sdk = newSDK(aws.Config{HTTPClient: inProcess{o.model}})
		test(o)
	})
}

func (o organization) create(name string) (string, error) {
	out, err := o.sdk.CreateAccount(o.t.Context(), &sdk.CreateAccountInput{AccountName: &name, Email: new(name + "@example.com")})
	if err != nil {
		return "", err
	}
	return *out.CreateAccountStatus.Id, nil
}

func (o organization) mustCreate(name string) string {
	id, err := o.create(name)
	o.Expect(err).NotTo(HaveOccurred())
	return id
}

func (o organization) describe(id string) *types.CreateAccountStatus {
	out, err := o.sdk.DescribeCreateAccountStatus(o.t.Context(), &sdk.DescribeCreateAccountStatusInput{CreateAccountRequestId: &id})
	o.Expect(err).NotTo(HaveOccurred())
	return out.CreateAccountStatus
}

func violation(reason types.ConstraintViolationExceptionReason) OmegaMatcher {
	return HaveField("Err.ResponseError.Err.Reason", reason)
}

func TestAnAccountIsAnOrphanUntilItsRequestIsDescribed(t *testing.T) {
	onVirtualTime(t, "", func(o organization) {
		id, begun := o.mustCreate("a"), time.Now()
		o.Expect(o.model.(*organizations).NextChange()).To(BeTemporally("==", begun.Add(90*time.Second)))
		time.Sleep(89 * time.Second)
		o.Expect(o.describe(id).State).To(Equal(types.CreateAccountStateInProgress))
		time.Sleep(time.Second)
		o.Expect(o.model.State()).To(Equal(map[string]float64{
			"accounts": 2, "created": 1, "orphans": 1, "inProgress": 0, "closed": 0, "failed": 0, "duplicates": 0,
		}))
		status := o.describe(id)
		o.Expect(*status.AccountId).To(MatchRegexp(`^\d{12}$`))
		o.Expect(*status.AccountName).To(Equal("a"))
		o.Expect(*status.RequestedTimestamp).To(BeTemporally("==", begun))
		o.describe(id)
		o.Expect(o.model.State()["orphans"]).To(BeZero())
	})
}

func TestARepeatedRequestIsAcceptedAndFailsOnItsEmail(t *testing.T) {
	onVirtualTime(t, "", func(o organization) {
		first, second := o.mustCreate("a"), o.mustCreate("a")
		time.Sleep(time.Hour)
		o.Expect(o.describe(first).State).To(Equal(types.CreateAccountStateSucceeded))
		o.Expect(o.describe(second).FailureReason).To(Equal(types.CreateAccountFailureReasonEmailAlreadyExists))
		o.Expect(o.model.State()["duplicates"]).To(Equal(1.0))
	})
}

func TestCreateAccountHasARateAndFiveSlots(t *testing.T) {
	onVirtualTime(t, "", func(o organization) {
		for i := range 3 {
			o.mustCreate(fmt.Sprint("burst", i))
		}
		for i := range 2 {
			time.Sleep(9 * time.Second)
			o.Expect(o.create("early")).Error().To(MatchError(ContainSubstring("TooManyRequestsException")))
			time.Sleep(time.Second + time.Millisecond)
			o.mustCreate(fmt.Sprint("paced", i))
		}
		time.Sleep(time.Minute)
		o.Expect(o.create("sixth")).Error().To(violation(types.ConstraintViolationExceptionReasonAccountCreationRateLimitExceeded))
	})
}

func TestTheQuotaCountsClosedAccountsAndArrivesBothWays(t *testing.T) {
	onVirtualTime(t, `"quota": 2`, func(o organization) {
		id := o.mustCreate("a")
		time.Sleep(time.Hour)
		closing := &sdk.CloseAccountInput{AccountId: o.describe(id).AccountId}
		o.Expect(o.sdk.CloseAccount(o.t.Context(), closing)).Error().NotTo(HaveOccurred())

		id = o.mustCreate("b")
		time.Sleep(time.Hour)
		o.Expect(o.describe(id).FailureReason).To(Equal(types.CreateAccountFailureReasonAccountLimitExceeded))
		o.Expect(o.sdk.CloseAccount(o.t.Context(), closing)).Error().To(MatchError(ContainSubstring("AccountAlreadyClosedException")))

		o.Expect(configure(o.model, `"refuseAtOnce": true`)).To(Succeed())
		o.Expect(o.create("c")).Error().To(violation(types.ConstraintViolationExceptionReasonAccountNumberLimitExceeded))
	})
}

func TestClosuresTakeTimeAndHaveTwoLimits(t *testing.T) {
	// A fifth of the twenty member accounts is more than closeQuota.
	onVirtualTime(t, `"otherAccounts": 21, "closeQuota": 2, "rates": {"CloseAccount": {"perSecond": 100, "burst": 100}}`, func(o organization) {
		shut := func(n int) error {
			_, err := o.sdk.CloseAccount(o.t.Context(), &sdk.CloseAccountInput{AccountId: new(fmt.Sprintf("1%011d", n+1))})
			return err
		}
		o.Expect(shut(0)).To(violation(types.ConstraintViolationExceptionReasonCannotCloseManagementAccount))
		o.Expect([]error{shut(1), shut(2), shut(3)}).To(HaveEach(Succeed()))
		o.Expect(shut(1)).To(MatchError(ContainSubstring("ConflictException")))
		o.Expect(shut(4)).To(violation(types.ConstraintViolationExceptionReasonCloseAccountRequestsLimitExceeded))
		o.Expect(o.model.State()["closed"]).To(BeZero())
		o.Expect(o.model.(*organizations).NextChange()).To(BeTemporally("==", time.Now().Add(2*time.Minute)))
		time.Sleep(2 * time.Minute)
		o.Expect(o.model.State()["closed"]).To(Equal(3.0))
		o.Expect(shut(4)).To(Succeed())
		time.Sleep(closeWindow - 3*time.Minute)
		o.Expect(shut(5)).To(violation(types.ConstraintViolationExceptionReasonCloseAccountQuotaExceeded))
		time.Sleep(time.Minute)
		o.Expect(shut(5)).To(Succeed())
	})
}

func TestNoAccountIsCreatedFromGovCloud(t *testing.T) {
	onVirtualTime(t, "", func(o organization) {
		o.sdk = sdk.NewFromConfig(aws.Config{
			Region: "us-gov-west-1", Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""), HTTPClient: inProcess{o.model},
		})
		o.Expect(o.create("a")).Error().To(MatchError(ContainSubstring("UnsupportedAPIEndpointException")))
	})
}

func TestListsComeInPagesOfWhichOneIsEmpty(t *testing.T) {
	onVirtualTime(t, `"otherAccounts": 44`, func(o organization) {
		o.mustCreate("done")
		time.Sleep(time.Hour)
		o.mustCreate("pending")
		var sizes []int
		for pages := sdk.NewListAccountsPaginator(o.sdk, &sdk.ListAccountsInput{}); pages.HasMorePages(); {
			page, err := pages.NextPage(o.t.Context())
			o.Expect(err).NotTo(HaveOccurred())
			sizes = append(sizes, len(page.Accounts))
		}
		o.Expect(sizes).To(Equal([]int{0, 20, 20, 5}))

		o.Expect(configure(o.model, `"emptyPages": false`)).To(Succeed())
		o.Expect(o.sdk.ListCreateAccountStatus(o.t.Context(), &sdk.ListCreateAccountStatusInput{
			States: []types.CreateAccountState{types.CreateAccountStateInProgress},
		})).To(HaveField("CreateAccountStatuses", HaveExactElements(HaveField("AccountName", HaveValue(Equal("pending"))))))
		for _, in := range []*sdk.ListAccountsInput{{NextToken: new("from-99")}, {MaxResults: new(int32(21))}} {
			o.Expect(o.sdk.ListAccounts(o.t.Context(), in)).Error().To(MatchError(ContainSubstring("InvalidInputException")))
		}
	})
}

func TestWhatIsNotModelledIsRefusedByName(t *testing.T) {
	for target, body := range map[string]string{"ListRoots": "{}", "CreateAccount": `{"Tags": []}`} {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		r.Header.Set("X-Amz-Target", targetPrefix+target)
		w := httptest.NewRecorder()
		NewOrganizations().ServeHTTP(w, r)
		if w.Code != http.StatusNotImplemented || !strings.Contains(w.Body.String(), target) {
			t.Errorf("%s: %d %s", target, w.Code, w.Body)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		`"rates": {"Create": {"perSecond": 1, "burst": 1}}`: `"Create" is not one of`,
		`"rates": {"CreateAccount": {"perSecond": 1}}`:      "a burst above zero",
		`"otherAccounts": 0`:                                "otherAccounts must be from 1",
		`"states": {"7": "CLOSED"}`:                         `no account "7"`,
		`"states": {"100000000001": "SHUT"}`:                `"SHUT" is not one of`,
		`"allowed": ["CreateAccount"]`:                      `needs "CreateAccount"`,
		`"quota": 0`:                                        "must be above zero",
		`"creationTime": "-1s"`:                             "must not be negative",
	} {
		NewWithT(t).Expect(configure(NewOrganizations(), settings)).To(MatchError(ContainSubstring(want)))
	}
}

func TestServesManyCallersOnLoopback(t *testing.T) {
	o := organization{WithT: NewWithT(t), t: t, model: NewOrganizations()}
	o.Expect(configure(o.model, fastCreation+`, "creationTime": "0s"`)).To(Succeed())
	server := httptest.NewServer(o.model)
	defer server.Close()
	o.sdk = newSDK(aws.Config{BaseEndpoint: &server.URL, HTTPClient: server.Client()})
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			if _, err := o.create(fmt.Sprint("account", i)); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	o.Expect(o.model.State()["created"]).To(Equal(20.0))
}
