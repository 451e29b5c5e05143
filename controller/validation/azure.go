package validation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/benbjohnson/clock"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

const identityAPIVersion = "2023-01-31"

// maxRetryAfter keeps one odd reply from silencing a validation for days.
const maxRetryAfter = time.Hour

// azure asks Azure Resource Manager.
type azure struct {
	settings   Settings
	clock      clock.Clock
	credential azcore.TokenCredential
	options    *arm.ClientOptions
	// clients has an *armresources.ClientFactory for each subscription, which keeps its token.
	clients sync.Map
}

func newAzure(settings Settings, clk clock.Clock, credential azcore.TokenCredential, transport *http.Client) *azure {
	options := &arm.ClientOptions{
		ClientOptions: policy.ClientOptions{
			Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
				cloud.ResourceManager: {Endpoint: settings.Endpoint, Audience: strings.TrimSuffix(settings.Endpoint, "/")},
			}},
			// The cooldown is the only retry. The SDK's own would hold a worker,
			// and multiply the load just when Azure is failing.
			Retry:                           policy.RetryOptions{MaxRetries: -1, TryTimeout: settings.Timeout.Duration},
			InsecureAllowCredentialWithHTTP: strings.HasPrefix(settings.Endpoint, "http://"),
		},
		// A validation reports a missing registration, and must not make one.
		DisableRPRegistration: true,
	}
	if transport != nil {
		options.Transport = transport
	}
	return &azure{settings: settings, clock: clk, credential: credential, options: options}
}

func (a *azure) client(subscription string) (*armresources.ClientFactory, error) {
	if c, ok := a.clients.Load(subscription); ok {
		return c.(*armresources.ClientFactory), nil
	}
	c, err := armresources.NewClientFactory(subscription, a.credential, a.options)
	if err == nil {
		a.clients.Store(subscription, c)
	}
	return c, err
}

func (a *azure) providersRegistered(ctx context.Context, cluster v1alpha1.HostedClusterSpec) *Result {
	c, err := a.client(cluster.SubscriptionID)
	if err != nil {
		return a.noAnswer(err)
	}
	missing := slices.Clone(a.settings.RequiredProviders)
	for pager := c.NewProvidersClient().NewListPager(nil); len(missing) > 0 && pager.More(); {
		page, err := pager.NextPage(ctx)
		if notFound(err) {
			return failed("SubscriptionNotFound", "Subscription "+cluster.SubscriptionID+" does not exist", err)
		} else if err != nil {
			return a.noAnswer(err)
		}
		for _, p := range page.Value {
			if p != nil && p.Namespace != nil && p.RegistrationState != nil && usable(*p.RegistrationState) {
				missing = slices.DeleteFunc(missing, func(name string) bool { return strings.EqualFold(name, *p.Namespace) })
			}
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return failed("ProvidersNotRegistered", "These resource providers are not registered: "+strings.Join(missing, ", "), nil)
	}
	return passed("The required resource providers are registered")
}

// usable takes Registering too. That state lasts until Azure has been through
// every region, and Microsoft advises against waiting for its end.
func usable(registration string) bool {
	return strings.EqualFold(registration, "Registered") || strings.EqualFold(registration, "Registering")
}

func (a *azure) groupExists(ctx context.Context, cluster v1alpha1.HostedClusterSpec) *Result {
	c, err := a.client(cluster.SubscriptionID)
	if err == nil {
		_, err = c.NewResourceGroupsClient().Get(ctx, cluster.ResourceGroup, nil)
	}
	switch {
	case notFound(err):
		return failed("ResourceGroupNotFound", "Resource group "+cluster.ResourceGroup+" does not exist", err)
	case err != nil:
		return a.noAnswer(err)
	}
	return passed("The resource group exists")
}

func (a *azure) identitiesExist(ctx context.Context, cluster v1alpha1.HostedClusterSpec) *Result {
	c, err := a.client(cluster.SubscriptionID)
	if err != nil {
		return a.noAnswer(err)
	}
	var missing []string
	var causes []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(cluster.Identities))) {
		id := fmt.Sprintf("subscriptions/%s/resourceGroups/%s/providers/Microsoft.ManagedIdentity/userAssignedIdentities/%s",
			url.PathEscape(cluster.SubscriptionID), url.PathEscape(cluster.ResourceGroup), url.PathEscape(string(name)))
		if _, err := c.NewClient().GetByID(ctx, id, identityAPIVersion, nil); notFound(err) {
			missing, causes = append(missing, string(name)), append(causes, err)
		} else if err != nil {
			// Failing now would name only some of the missing ones.
			return a.noAnswer(err)
		}
	}
	if len(missing) > 0 {
		return failed("IdentitiesNotFound", "These managed identities do not exist: "+strings.Join(missing, ", "), errors.Join(causes...))
	}
	return passed("All managed identities exist")
}

// notFound wants Azure's error code too, since a proxy's 404 says nothing about the resource.
func notFound(err error) bool {
	reply, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && reply.StatusCode == http.StatusNotFound && reply.ErrorCode != ""
}

func passed(message string) *Result {
	return &Result{Outcome: Passed, Reason: "Validated", UserMessage: message}
}

func failed(reason, message string, cause error) *Result {
	r := &Result{Outcome: Failed, Reason: reason, UserMessage: message}
	if cause != nil {
		r.ProviderMessage = cause.Error()
	}
	return r
}

// noAnswer is the result of a call that says nothing about the resource.
func (a *azure) noAnswer(err error) *Result {
	r := &Result{
		Outcome: Unknown, Reason: "AzureUnavailable", UserMessage: "Azure could not be asked; the validation will be retried",
		ProviderMessage: err.Error(), ReportError: true,
	}
	reply, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return r
	}
	if reply.StatusCode == http.StatusTooManyRequests {
		r.Reason, r.ReportError = "AzureThrottled", false
	}
	if wait := retryAfter(reply.RawResponse.Header, a.clock.Now()); wait > 0 {
		r.RetryAfter = max(wait, a.settings.Cooldown.Duration)
	}
	return r
}

// retryAfter reads the headers that the SDK's own retries would, in the same
// order. It is zero or less if none asks for a wait.
func retryAfter(header http.Header, now time.Time) time.Duration {
	for _, h := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"X-Ms-Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		// A number that is too large comes back as the largest, and any other error as zero.
		if n, _ := strconv.ParseInt(header.Get(h.name), 10, 64); n > 0 {
			return time.Duration(min(n, int64(maxRetryAfter/h.unit))) * h.unit
		}
	}
	date, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	return min(date.Sub(now), maxRetryAfter)
}
