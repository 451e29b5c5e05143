package accounts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var errDown = errors.New("connection reset")

// answer is an error that the SDK has no type for.
func answer(status int, code string) error {
	return &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: status}}, Err: &smithy.GenericAPIError{Code: code},
	}
}

// fakeAWS is an organization whose creations end when a spec says so.
type fakeAWS struct {
	accounts []types.Account
	requests []types.CreateAccountStatus
	closed   []string
	// attempts counts calls of CreateAccount, and polls those of ListAccounts.
	attempts, polls int

	// refusal answers CreateAccount, and outage every other call.
	refusal, outage error
	loseReply       bool
	// onPoll runs in the midst of a poll, between its two lists.
	onPoll func()
}

type options = func(*organizations.Options)

func (f *fakeAWS) begin(name string) *types.CreateAccountStatus {
	f.requests = append(f.requests, types.CreateAccountStatus{
		Id: new(fmt.Sprint("car-", len(f.requests))), AccountName: &name, State: types.CreateAccountStateInProgress,
	})
	return new(f.requests[len(f.requests)-1])
}

func (f *fakeAWS) succeed(i int) {
	r := &f.requests[i]
	r.State, r.AccountId = types.CreateAccountStateSucceeded, new(fmt.Sprintf("%012d", i))
	f.accounts = append(f.accounts, types.Account{Id: r.AccountId, Name: r.AccountName})
}

func (f *fakeAWS) fail(i int, reason types.CreateAccountFailureReason) {
	f.requests[i].State, f.requests[i].FailureReason = types.CreateAccountStateFailed, reason
}

func (f *fakeAWS) CreateAccount(_ context.Context, in *organizations.CreateAccountInput, _ ...options) (*organizations.CreateAccountOutput, error) {
	f.attempts++
	if f.refusal != nil {
		return nil, f.refusal
	}
	status := f.begin(*in.AccountName)
	if f.loseReply {
		return nil, errDown
	}
	return &organizations.CreateAccountOutput{CreateAccountStatus: status}, nil
}

func (f *fakeAWS) DescribeCreateAccountStatus(_ context.Context, in *organizations.DescribeCreateAccountStatusInput, _ ...options) (*organizations.DescribeCreateAccountStatusOutput, error) {
	i := slices.IndexFunc(f.requests, func(r types.CreateAccountStatus) bool { return *r.Id == *in.CreateAccountRequestId })
	if i < 0 {
		return nil, &types.CreateAccountStatusNotFoundException{}
	}
	return &organizations.DescribeCreateAccountStatusOutput{CreateAccountStatus: new(f.requests[i])}, f.outage
}

// ListCreateAccountStatus begins with an empty page.
func (f *fakeAWS) ListCreateAccountStatus(_ context.Context, in *organizations.ListCreateAccountStatusInput, _ ...options) (*organizations.ListCreateAccountStatusOutput, error) {
	if in.NextToken == nil {
		return &organizations.ListCreateAccountStatusOutput{NextToken: new("more")}, f.outage
	}
	requests := slices.DeleteFunc(slices.Clone(f.requests), func(r types.CreateAccountStatus) bool {
		return len(in.States) > 0 && !slices.Contains(in.States, r.State)
	})
	return &organizations.ListCreateAccountStatusOutput{CreateAccountStatuses: requests}, f.outage
}

// ListAccounts begins with an empty page.
func (f *fakeAWS) ListAccounts(_ context.Context, in *organizations.ListAccountsInput, _ ...options) (*organizations.ListAccountsOutput, error) {
	if in.NextToken == nil {
		f.polls++
		if f.onPoll != nil {
			f.onPoll()
		}
		return &organizations.ListAccountsOutput{NextToken: new("more")}, f.outage
	}
	return &organizations.ListAccountsOutput{Accounts: f.accounts}, f.outage
}

func (f *fakeAWS) CloseAccount(_ context.Context, in *organizations.CloseAccountInput, _ ...options) (*organizations.CloseAccountOutput, error) {
	if f.outage != nil {
		return nil, f.outage
	}
	if slices.Contains(f.closed, *in.AccountId) {
		return nil, &types.AccountAlreadyClosedException{}
	}
	f.closed = append(f.closed, *in.AccountId)
	return &organizations.CloseAccountOutput{}, nil
}
