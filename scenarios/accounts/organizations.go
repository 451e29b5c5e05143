package accounts

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ctrlsim/ctrlsim/sim"
)

// The states of a request and of an account, as AWS spells them.
const (
	inProgress     = "IN_PROGRESS"
	succeeded      = "SUCCEEDED"
	failed         = "FAILED"
	active         = "ACTIVE"
	suspended      = "SUSPENDED"
	pendingClosure = "PENDING_CLOSURE"
	closed         = "CLOSED"
)

// organizations models one organization, seen from its management account.
type organizations struct {
	// mu is for use behind a real HTTP server. Nothing blocks while it is held.
	mu       sync.Mutex
	settings organizationSettings
	buckets  map[string]*rate.Limiter

	accounts []*account
	requests []*request
	// pending has the requests in progress, by the time at which they end.
	pending []*request
	// closures has the accepted calls of CloseAccount that still use its quota.
	closures []time.Time
	// closing has the accounts that are PENDING_CLOSURE, by the time at which they close.
	closing     []*account
	accountByID map[string]*account
	requestByID map[string]*request
	emails      map[string]bool
	names       map[string]bool
	foreign     int
	created     int
	closed      int
	orphans     int
	duplicates  int
	failedCount int
}

type account struct {
	id, name, email, state string
	joined, closes         time.Time
}

type request struct {
	id, name, email string
	state, failure  string
	accountID       string
	begins, ends    time.Time
	// collected says that a caller has asked for this request by ID and been told its account.
	collected bool
}

// NewOrganizations returns a model of AWS Organizations. It speaks awsJson1.1,
// so it also serves the real SDK from behind an HTTP server.
//
// Its state has these keys: accounts, which includes closed ones; inProgress;
// created; closed, whose closure has ended; failed,
// the requests that failed; duplicates, the requests accepted for a name that
// had been asked for before; and orphans, the created accounts that nobody has
// learned of from DescribeCreateAccountStatus.
func NewOrganizations() sim.Service {
	o := &organizations{
		accountByID: map[string]*account{},
		requestByID: map[string]*request{},
		emails:      map[string]bool{},
		names:       map[string]bool{},
	}
	o.apply(defaultOrganizationSettings())
	return o
}

func (o *organizations) State() map[string]float64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.advance()
	return map[string]float64{
		"accounts":   float64(len(o.accounts)),
		"inProgress": float64(len(o.pending)),
		"created":    float64(o.created),
		"closed":     float64(o.closed),
		"failed":     float64(o.failedCount),
		"duplicates": float64(o.duplicates),
		"orphans":    float64(o.orphans),
	}
}

// NextChange returns the moment at which the next creation or closure ends.
func (o *organizations) NextChange() time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.advance()
	var next time.Time
	if len(o.pending) > 0 {
		next = o.pending[0].ends
	}
	if len(o.closing) > 0 && (next.IsZero() || o.closing[0].closes.Before(next)) {
		next = o.closing[0].closes
	}
	return next
}

func (o *organizations) begin(name, email string) *request {
	now := time.Now()
	r := &request{
		id: fmt.Sprintf("car-%032x", len(o.requests)+1), name: name, email: email,
		state: inProgress, begins: now, ends: now.Add(o.settings.CreationTime.Duration),
	}
	if o.names[name] {
		o.duplicates++
	}
	o.names[name] = true
	o.requests = append(o.requests, r)
	o.requestByID[r.id] = r
	o.pending = append(o.pending, r)
	slices.SortStableFunc(o.pending, func(a, b *request) int { return a.ends.Compare(b.ends) })
	return r
}

// advance ends the creations and closures whose time has come.
func (o *organizations) advance() {
	for len(o.closing) > 0 && !time.Now().Before(o.closing[0].closes) {
		o.setState(o.closing[0], closed)
	}
	for now := time.Now(); len(o.pending) > 0 && !now.Before(o.pending[0].ends); o.pending = o.pending[1:] {
		r := o.pending[0]
		switch {
		case o.emails[r.email]:
			r.state, r.failure = failed, "EMAIL_ALREADY_EXISTS"
			o.failedCount++
		case len(o.accounts) >= o.settings.Quota:
			r.state, r.failure = failed, "ACCOUNT_LIMIT_EXCEEDED"
			o.failedCount++
		default:
			r.state, r.accountID = succeeded, o.add(r.name, r.email, r.ends).id
			o.created++
			o.orphans++
		}
	}
}

func (o *organizations) add(name, email string, joined time.Time) *account {
	a := &account{id: fmt.Sprint(100_000_000_001 + int64(len(o.accounts))), name: name, email: email, state: active, joined: joined}
	o.accounts = append(o.accounts, a)
	o.accountByID[a.id] = a
	o.emails[email] = true
	return a
}
