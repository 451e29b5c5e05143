package accounts

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

var operations = map[string]func(*organizations, input) (*output, *exception){
	"CloseAccount":                (*organizations).closeAccount,
	"CreateAccount":               (*organizations).createAccount,
	"DescribeCreateAccountStatus": (*organizations).describeCreateAccountStatus,
	"ListAccounts":                (*organizations).listAccounts,
	"ListCreateAccountStatus":     (*organizations).listCreateAccountStatus,
}

// output holds the members of every operation's answer.
type output struct {
	CreateAccountStatus   *wireStatus   `json:",omitempty"`
	CreateAccountStatuses []wireStatus  `json:",omitzero"`
	Accounts              []wireAccount `json:",omitzero"`
	NextToken             string        `json:",omitempty"`
}

// wireStatus has the account's name, but not its email.
type wireStatus struct {
	ID                 string `json:"Id"`
	AccountID          string `json:"AccountId,omitempty"`
	AccountName, State string
	FailureReason      string `json:",omitempty"`
	RequestedTimestamp float64
	CompletedTimestamp float64 `json:",omitempty"`
}

type wireAccount struct {
	ID                 string `json:"Id"`
	Name, Email, State string
	JoinedTimestamp    float64
}

func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func (r *request) wire() *wireStatus {
	s := &wireStatus{
		ID: r.id, AccountID: r.accountID, AccountName: r.name, State: r.state,
		FailureReason: r.failure, RequestedTimestamp: epoch(r.begins),
	}
	if r.state != inProgress {
		s.CompletedTimestamp = epoch(r.ends)
	}
	return s
}

func (o *organizations) createAccount(in input) (*output, *exception) {
	switch {
	case strings.HasPrefix(in.region, "us-gov-"):
		return nil, &exception{Type: "UnsupportedAPIEndpointException", Message: "Accounts cannot be created from this region."}
	case o.settings.Violation != "":
		return nil, &exception{"ConstraintViolationException", "The organization may not create an account.", o.settings.Violation}
	case in.AccountName == "" || len(in.AccountName) > 50:
		return nil, &exception{"InvalidInputException", "The account name must have 1 to 50 characters.", "MAX_LENGTH_EXCEEDED"}
	case len(in.Email) < 6 || len(in.Email) > 64 || strings.Count(in.Email, "@") != 1:
		return nil, &exception{"InvalidInputException", "The email address is not valid.", "INVALID_PATTERN"}
	case len(o.pending) >= o.settings.MaxInProgress:
		return nil, &exception{"ConstraintViolationException", "Too many creations are in progress.", "ACCOUNT_CREATION_RATE_LIMIT_EXCEEDED"}
	case o.settings.RefuseAtOnce && len(o.accounts)+len(o.pending) >= o.settings.Quota:
		return nil, &exception{"ConstraintViolationException", "The organization has its full number of accounts.", "ACCOUNT_NUMBER_LIMIT_EXCEEDED"}
	}
	return &output{CreateAccountStatus: o.begin(in.AccountName, in.Email).wire()}, nil
}

func (o *organizations) describeCreateAccountStatus(in input) (*output, *exception) {
	r := o.requestByID[in.CreateAccountRequestID]
	if r == nil {
		return nil, &exception{Type: "CreateAccountStatusNotFoundException", Message: "There is no such request."}
	}
	if r.state == succeeded && !r.collected {
		r.collected = true
		o.orphans--
	}
	return &output{CreateAccountStatus: r.wire()}, nil
}

func (o *organizations) listAccounts(in input) (*output, *exception) {
	accounts, token, refusal := page(o.accounts, in, o.settings.EmptyPages, func(*account) bool { return true })
	out := &output{Accounts: []wireAccount{}, NextToken: token}
	for _, a := range accounts {
		out.Accounts = append(out.Accounts, wireAccount{a.id, a.name, a.email, a.state, epoch(a.joined)})
	}
	return out, refusal
}

func (o *organizations) listCreateAccountStatus(in input) (*output, *exception) {
	requests, token, refusal := page(o.requests, in, o.settings.EmptyPages, func(r *request) bool {
		return len(in.States) == 0 || slices.Contains(in.States, r.state)
	})
	out := &output{CreateAccountStatuses: []wireStatus{}, NextToken: token}
	for _, r := range requests {
		out.CreateAccountStatuses = append(out.CreateAccountStatuses, *r.wire())
	}
	return out, refusal
}

// page cuts one page from a list that only grows, so that a token, which is an
// offset, stays good.
func page[T any](all []T, in input, emptyFirst bool, wanted func(T) bool) (items []T, token string, refusal *exception) {
	size, offset := maxPageSize, 0
	if in.MaxResults != nil {
		if size = *in.MaxResults; size < 1 || size > maxPageSize {
			return nil, "", &exception{"InvalidInputException", "MaxResults must be from 1 to 20.", "MAX_VALUE_EXCEEDED"}
		}
	}
	if in.NextToken == "" && emptyFirst {
		return nil, "from-0", nil
	}
	if in.NextToken != "" {
		if _, err := fmt.Sscanf(in.NextToken, "from-%d", &offset); err != nil || offset < 0 || offset > len(all) {
			return nil, "", &exception{"InvalidInputException", "The token is not valid.", "INVALID_NEXT_TOKEN"}
		}
	}
	for ; offset < len(all); offset++ {
		if !wanted(all[offset]) {
			continue
		}
		if len(items) == size {
			return items, fmt.Sprintf("from-%d", offset), nil
		}
		items = append(items, all[offset])
	}
	return items, "", nil
}
