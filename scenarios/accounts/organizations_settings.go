package accounts

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxPageSize is AWS's bound on MaxResults.
	maxPageSize = 20
	// maxOtherAccounts is well above the largest quota that AWS grants.
	maxOtherAccounts = 100_000
)

type organizationSettings struct {
	// OtherAccounts is the number of accounts that did not come from
	// CreateAccount, the management account included. It can only rise.
	OtherAccounts int `json:"otherAccounts"`
	// Quota is AWS's own limit on the organization's accounts.
	Quota int `json:"quota"`
	// RefuseAtOnce makes CreateAccount answer a full quota with a
	// ConstraintViolationException. Otherwise the request fails at its end.
	RefuseAtOnce  bool            `json:"refuseAtOnce"`
	CreationTime  metav1.Duration `json:"creationTime"`
	MaxInProgress int             `json:"maxInProgress"`
	// Violation, if set, is the reason of a ConstraintViolationException with
	// which CreateAccount refuses every request.
	Violation string `json:"violation"`
	// Allowed has the IAM actions that the caller may take. Nil allows all.
	Allowed []string `json:"allowed"`
	// ClosureTime is how long an account is PENDING_CLOSURE, and MaxClosing how many may be.
	ClosureTime metav1.Duration `json:"closureTime"`
	MaxClosing  int             `json:"maxClosing"`
	// CloseQuota is the closures in 30 days that an organization of any size is allowed.
	CloseQuota int `json:"closeQuota"`
	// States puts accounts, by ID, into a state, as their root users or AWS may.
	States map[string]string `json:"states"`
	// EmptyPages begins each list with an empty page that has a token.
	EmptyPages bool              `json:"emptyPages"`
	Rates      map[string]bucket `json:"rates"`
}

type bucket struct {
	PerSecond float64 `json:"perSecond"`
	Burst     int     `json:"burst"`
}

func defaultOrganizationSettings() organizationSettings {
	return organizationSettings{
		OtherAccounts: 1,
		Quota:         1000,
		CreationTime:  metav1.Duration{Duration: 90 * time.Second},
		MaxInProgress: 5,
		ClosureTime:   metav1.Duration{Duration: 2 * time.Minute},
		MaxClosing:    3,
		CloseQuota:    250,
		EmptyPages:    true,
		Rates: map[string]bucket{
			"CloseAccount":                {0.05, 1},
			"CreateAccount":               {0.1, 3},
			"DescribeCreateAccountStatus": {2, 2},
			"ListAccounts":                {8, 12},
			"ListCreateAccountStatus":     {5, 8},
		},
	}
}

func (o *organizations) Configure(decode func(into any) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.advance()
	next := o.settings
	next.Rates, next.States, next.Allowed = nil, nil, slices.Clone(next.Allowed)
	if err := decode(&next); err != nil {
		return err
	}
	for _, operation := range slices.Sorted(maps.Keys(next.Rates)) {
		if operations[operation] == nil {
			return fmt.Errorf("rates: %q is not one of the operations %v", operation, o.Operations())
		}
		if b := next.Rates[operation]; b.PerSecond <= 0 || b.Burst < 1 {
			return fmt.Errorf("rates: %s needs a perSecond and a burst above zero", operation)
		}
	}
	for _, action := range next.Allowed {
		if !slices.ContainsFunc(o.Operations(), func(operation string) bool { return slices.Contains(actionsOf(operation), action) }) {
			return fmt.Errorf("allowed: none of the operations %v needs %q", o.Operations(), action)
		}
	}
	states := []string{active, suspended, pendingClosure, closed}
	for _, id := range slices.Sorted(maps.Keys(next.States)) {
		if o.accountByID[id] == nil {
			return fmt.Errorf("states: there is no account %q", id)
		}
		if !slices.Contains(states, next.States[id]) {
			return fmt.Errorf("states: %q is not one of %v", next.States[id], states)
		}
	}
	switch {
	case next.OtherAccounts < o.foreign || next.OtherAccounts > maxOtherAccounts:
		return fmt.Errorf("otherAccounts must be from %d, the number so far, to %d", o.foreign, maxOtherAccounts)
	case next.Quota < 1 || next.MaxInProgress < 1 || next.MaxClosing < 1 || next.CloseQuota < 1:
		return errors.New("quota, maxInProgress, maxClosing and closeQuota must be above zero")
	case next.CreationTime.Duration < 0 || next.ClosureTime.Duration < 0:
		return errors.New("creationTime and closureTime must not be negative")
	}
	o.apply(next)
	return nil
}

// apply gives a full bucket to each operation that has a rate in s, and leaves the others' as they are.
func (o *organizations) apply(s organizationSettings) {
	o.settings = s
	if o.buckets == nil {
		o.buckets = map[string]*rate.Limiter{}
	}
	for operation, b := range s.Rates {
		o.buckets[operation] = rate.NewLimiter(rate.Limit(b.PerSecond), b.Burst)
	}
	for ; o.foreign < s.OtherAccounts; o.foreign++ {
		name := fmt.Sprintf("other-%d", o.foreign)
		o.add(name, name+"@example.com", time.Now())
	}
	for _, id := range slices.Sorted(maps.Keys(s.States)) {
		o.setState(o.accountByID[id], s.States[id])
	}
}
