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
	next.Rates = nil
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
	switch {
	case next.OtherAccounts < o.foreign || next.OtherAccounts > maxOtherAccounts:
		return fmt.Errorf("otherAccounts must be from %d, the number so far, to %d", o.foreign, maxOtherAccounts)
	case next.Quota < 1 || next.MaxInProgress < 1:
		return errors.New("quota and maxInProgress must be above zero")
	case next.CreationTime.Duration < 0:
		return errors.New("creationTime must not be negative")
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
}
