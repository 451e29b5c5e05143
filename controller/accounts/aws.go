package accounts

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
)

// Organizations is the part of the AWS SDK's client that the system calls.
type Organizations interface {
	organizations.ListAccountsAPIClient
	organizations.ListCreateAccountStatusAPIClient
	CreateAccount(context.Context, *organizations.CreateAccountInput, ...func(*organizations.Options)) (*organizations.CreateAccountOutput, error)
	DescribeCreateAccountStatus(context.Context, *organizations.DescribeCreateAccountStatusInput, ...func(*organizations.Options)) (*organizations.DescribeCreateAccountStatusOutput, error)
	CloseAccount(context.Context, *organizations.CloseAccountInput, ...func(*organizations.Options)) (*organizations.CloseAccountOutput, error)
}

// NewOrganizations returns the SDK's client. Its retries wait for a share of
// 1s, 2s and so on, which jitter gives as a number from 0 to 1. The SDK's own
// back-off draws from a source that cannot be replaced.
func NewOrganizations(cfg aws.Config, jitter func() float64) Organizations {
	backoff := retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
		ceiling := min(time.Second/2<<min(attempt, 6), retry.DefaultMaxBackoff)
		return time.Duration(jitter() * float64(ceiling)), nil
	})
	return organizations.NewFromConfig(cfg, func(o *organizations.Options) {
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) { o.Backoff = backoff })
	})
}

func oneAttempt(o *organizations.Options) { o.Retryer = aws.NopRetryer{} }

// createAccount makes one attempt, since AWS cannot tell a retry from a new request.
func (s *shared) createAccount(ctx context.Context, name, email string) (*types.CreateAccountStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.RequestTimeout.Duration)
	defer cancel()
	out, err := s.aws.CreateAccount(ctx, &organizations.CreateAccountInput{AccountName: &name, Email: &email}, oneAttempt)
	if err != nil {
		return nil, err
	}
	return present(out.CreateAccountStatus)
}

func (s *shared) describeRequest(ctx context.Context, id string) (*types.CreateAccountStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.RequestTimeout.Duration)
	defer cancel()
	out, err := s.aws.DescribeCreateAccountStatus(ctx, &organizations.DescribeCreateAccountStatusInput{CreateAccountRequestId: &id})
	if err != nil {
		return nil, err
	}
	return present(out.CreateAccountStatus)
}

func present(status *types.CreateAccountStatus) (*types.CreateAccountStatus, error) {
	if status == nil || status.Id == nil {
		return nil, errors.New("AWS answered without a request's status")
	}
	return status, nil
}

// closeAccount succeeds if AWS has begun to close the account, or it is closed
// already or has left the organization. It makes one attempt, since AWS allows
// one call in 20 seconds.
func (s *shared) closeAccount(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, s.settings.RequestTimeout.Duration)
	defer cancel()
	_, err := s.aws.CloseAccount(ctx, &organizations.CloseAccountInput{AccountId: &id}, oneAttempt)
	if is[*types.AccountAlreadyClosedException](err) || is[*types.AccountNotFoundException](err) {
		return nil
	}
	return err
}

// paginator is what the SDK makes for each of its listings.
type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*organizations.Options)) (Page, error)
}

// listAll returns the items of every page. The timeout is for each page.
func listAll[Page, Item any](ctx context.Context, timeout time.Duration, pages paginator[Page], items func(Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		page, err := pages.NextPage(ctx)
		cancel()
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// listRequests returns the requests in the given states, or all of them.
func (s *shared) listRequests(ctx context.Context, states ...types.CreateAccountState) ([]types.CreateAccountStatus, error) {
	pages := organizations.NewListCreateAccountStatusPaginator(s.aws, &organizations.ListCreateAccountStatusInput{States: states})
	return listAll(ctx, s.settings.RequestTimeout.Duration, pages, func(page *organizations.ListCreateAccountStatusOutput) []types.CreateAccountStatus {
		return page.CreateAccountStatuses
	})
}

// listAccounts includes closed accounts, which still use quota.
func (s *shared) listAccounts(ctx context.Context) ([]types.Account, error) {
	pages := organizations.NewListAccountsPaginator(s.aws, &organizations.ListAccountsInput{})
	return listAll(ctx, s.settings.RequestTimeout.Duration, pages, func(page *organizations.ListAccountsOutput) []types.Account { return page.Accounts })
}

// findRequest returns the request for an account of this name, or nil. Of
// several, it prefers one that has not failed.
func (s *shared) findRequest(ctx context.Context, name string) (*types.CreateAccountStatus, error) {
	requests, err := s.listRequests(ctx)
	var found *types.CreateAccountStatus
	for i, request := range requests {
		if aws.ToString(request.AccountName) == name && (found == nil || found.State == types.CreateAccountStateFailed) {
			found = &requests[i]
		}
	}
	return found, err
}
