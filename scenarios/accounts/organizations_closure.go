package accounts

import (
	"slices"
	"time"
)

// AWS's quota on closures holds in a rolling window. It grows with the
// organization, to a fifth of its member accounts, as far as a ceiling.
const (
	closeWindow     = 30 * 24 * time.Hour
	closeQuotaShare = 5
	maxCloseQuota   = 1000
)

func (o *organizations) closeAccount(in input) (*output, *exception) {
	o.closures = slices.DeleteFunc(o.closures, func(at time.Time) bool { return time.Since(at) >= closeWindow })
	quota := min(max(o.settings.CloseQuota, (len(o.accounts)-1)/closeQuotaShare), maxCloseQuota)
	a := o.accountByID[in.AccountID]
	switch {
	case a == nil:
		return nil, &exception{Type: "AccountNotFoundException", Message: "There is no such account."}
	case a == o.accounts[0]:
		return nil, &exception{"ConstraintViolationException", "This is the management account.", "CANNOT_CLOSE_MANAGEMENT_ACCOUNT"}
	case a.state == closed:
		return nil, &exception{Type: "AccountAlreadyClosedException", Message: "The account is closed."}
	case a.state == pendingClosure:
		return nil, &exception{Type: "ConflictException", Message: "The account is being closed."}
	case len(o.closures) >= quota:
		return nil, &exception{"ConstraintViolationException", "Too many accounts were closed in 30 days.", "CLOSE_ACCOUNT_QUOTA_EXCEEDED"}
	case len(o.closing) >= o.settings.MaxClosing:
		return nil, &exception{"ConstraintViolationException", "Too many closures are in progress.", "CLOSE_ACCOUNT_REQUESTS_LIMIT_EXCEEDED"}
	}
	o.closures = append(o.closures, time.Now())
	o.setState(a, pendingClosure)
	return &output{}, nil
}

// setState also keeps the count of closed accounts and the list of closing ones.
func (o *organizations) setState(a *account, state string) {
	switch a.state {
	case closed:
		o.closed--
	case pendingClosure:
		o.closing = slices.DeleteFunc(o.closing, func(other *account) bool { return other == a })
	}
	switch a.state = state; state {
	case closed:
		o.closed++
	case pendingClosure:
		a.closes = time.Now().Add(o.settings.ClosureTime.Duration)
		o.closing = append(o.closing, a)
		slices.SortStableFunc(o.closing, func(a, b *account) int { return a.closes.Compare(b.closes) })
	}
}
