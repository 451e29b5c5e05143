package validation

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ctrlsim/ctrlsim/sim"
)

// The operations of the model.
const (
	listProviders    = "ListProviders"
	getResourceGroup = "GetResourceGroup"
	getIdentity      = "GetIdentity"
)

// armSettings says what Azure holds. Whatever is not listed as missing exists.
type armSettings struct {
	// Providers are listed for every subscription, as registered unless they are in Unregistered or Registering.
	Providers            []string `json:"providers"`
	Unregistered         []string `json:"unregistered"`
	Registering          []string `json:"registering"`
	MissingSubscriptions []string `json:"missingSubscriptions"`
	MissingGroups        []string `json:"missingGroups"`
	MissingIdentities    []string `json:"missingIdentities"`
	// PageSize is the most providers in one reply.
	PageSize int `json:"pageSize"`
	// Each subscription has a bucket of reads.
	Bucket          int     `json:"bucket"`
	RefillPerSecond float64 `json:"refillPerSecond"`
	// RetryAfterAs is one of retryAfterForms.
	RetryAfterAs string `json:"retryAfterAs"`
}

// retryAfterForms are the ways in which a reply says when to come back:
// Retry-After in seconds or as a date, or a header that holds milliseconds.
var retryAfterForms = []string{"seconds", "date", "retry-after-ms", "x-ms-retry-after-ms"}

// arm models the reads of Azure Resource Manager that the validations make.
type arm struct {
	mu               sync.Mutex // A real server calls from many goroutines.
	settings         armSettings
	buckets          map[string]*rate.Limiter
	reads, throttled float64
}

// NewARM returns a model of Azure Resource Manager. It is safe for concurrent
// use, so it can also stand behind a real HTTP server.
func NewARM() sim.Service {
	return &arm{buckets: map[string]*rate.Limiter{}, settings: armSettings{
		Providers: []string{"Microsoft.Compute", "Microsoft.ManagedIdentity", "Microsoft.Network", "Microsoft.Storage"},
		PageSize:  100, Bucket: 250, RefillPerSecond: 25, RetryAfterAs: "seconds",
	}}
}

func (a *arm) Configure(decode func(into any) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := decode(&a.settings); err != nil {
		return err
	}
	if a.settings.PageSize < 1 || a.settings.Bucket < 1 || a.settings.RefillPerSecond <= 0 {
		return errors.New("pageSize, bucket and refillPerSecond must be above zero")
	}
	if !slices.Contains(retryAfterForms, a.settings.RetryAfterAs) {
		return fmt.Errorf("retryAfterAs: %q is not one of %v", a.settings.RetryAfterAs, retryAfterForms)
	}
	for _, bucket := range a.buckets {
		bucket.SetBurst(a.settings.Bucket)
		bucket.SetLimit(rate.Limit(a.settings.RefillPerSecond))
	}
	return nil
}

func (a *arm) State() map[string]float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return map[string]float64{"reads": a.reads, "throttled": a.throttled}
}

func (*arm) Operations() []string { return []string{getIdentity, getResourceGroup, listProviders} }

func (*arm) Operation(r *http.Request) string { return parse(r).operation }

// read is a request that the model knows; for any other, operation is empty.
type read struct{ operation, subscription, group, identity string }

func parse(r *http.Request) read {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	shaped := func(words ...string) bool {
		return r.Method == http.MethodGet && slices.EqualFunc(words, parts, func(word, part string) bool {
			return word == "*" || strings.EqualFold(word, part)
		})
	}
	switch {
	case shaped("subscriptions", "*", "providers"):
		return read{operation: listProviders, subscription: parts[1]}
	case shaped("subscriptions", "*", "resourceGroups", "*"):
		return read{operation: getResourceGroup, subscription: parts[1], group: parts[3]}
	case shaped("subscriptions", "*", "resourceGroups", "*", "providers", "Microsoft.ManagedIdentity", "userAssignedIdentities", "*"):
		return read{operation: getIdentity, subscription: parts[1], group: parts[3], identity: parts[7]}
	}
	return read{}
}

func (a *arm) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	req := parse(r)
	switch {
	case req.operation == "":
		http.Error(w, fmt.Sprintf("the Azure model does not have %s %s", r.Method, r.URL.Path), http.StatusNotImplemented)
	case !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "):
		a.writeError(w, http.StatusUnauthorized, 0)
	case r.URL.Query().Get("api-version") == "":
		refuse(w, http.StatusBadRequest, "MissingApiVersionParameter", "the request has no api-version")
	case listed(a.settings.MissingSubscriptions, req.subscription):
		refuse(w, http.StatusNotFound, "SubscriptionNotFound", "no subscription "+req.subscription)
	default:
		if wait := a.take(req.subscription); wait > 0 {
			a.writeError(w, http.StatusTooManyRequests, wait)
		} else {
			a.answer(w, r, req)
		}
	}
}

// take spends one read, or says how long it is until there is one.
func (a *arm) take(subscription string) time.Duration {
	subscription = strings.ToLower(subscription)
	bucket := a.buckets[subscription]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(a.settings.RefillPerSecond), a.settings.Bucket)
		a.buckets[subscription] = bucket
	}
	a.reads++
	if bucket.Allow() {
		return 0
	}
	a.throttled++
	return max(time.Duration((1-bucket.Tokens())/a.settings.RefillPerSecond*float64(time.Second)), time.Nanosecond)
}

func (a *arm) answer(w http.ResponseWriter, r *http.Request, req read) {
	switch {
	case req.operation == listProviders:
		reply(w, http.StatusOK, a.providerPage(r))
	case listed(a.settings.MissingGroups, req.group):
		refuse(w, http.StatusNotFound, "ResourceGroupNotFound", "no resource group "+req.group)
	case req.operation == getResourceGroup:
		reply(w, http.StatusOK, map[string]string{"id": r.URL.Path, "name": req.group, "location": "eastus"})
	case listed(a.settings.MissingIdentities, req.identity):
		refuse(w, http.StatusNotFound, "ResourceNotFound", "no identity "+req.identity)
	default:
		reply(w, http.StatusOK, map[string]string{"id": r.URL.Path, "name": req.identity, "location": "eastus"})
	}
}

type provider struct {
	Namespace         string `json:"namespace"`
	RegistrationState string `json:"registrationState"`
}

type providerPage struct {
	Value    []provider `json:"value"`
	NextLink string     `json:"nextLink,omitempty"`
}

func (a *arm) providerPage(r *http.Request) providerPage {
	query, all := r.URL.Query(), a.settings.Providers
	from, _ := strconv.Atoi(query.Get("$skiptoken")) // The first page has none.
	from = min(max(from, 0), len(all))
	to := from + min(a.settings.PageSize, len(all)-from)

	var page providerPage
	for _, name := range all[from:to] {
		p := provider{name, "Registered"}
		if listed(a.settings.Unregistered, name) {
			p.RegistrationState = "NotRegistered"
		} else if listed(a.settings.Registering, name) {
			p.RegistrationState = "Registering"
		}
		page.Value = append(page.Value, p)
	}
	if to < len(all) {
		query.Set("$skiptoken", strconv.Itoa(to))
		next := *r.URL
		next.Host, next.RawQuery = r.Host, query.Encode()
		if r.TLS != nil {
			next.Scheme = "https"
		} else if next.Scheme == "" { // A real server's request has none.
			next.Scheme = "http"
		}
		page.NextLink = next.String()
	}
	return page
}

func (a *arm) WriteError(w http.ResponseWriter, _ *http.Request, status int, retryAfter time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writeError(w, status, retryAfter)
}

// writeError rounds the wait up, so that a caller who obeys it is never early.
func (a *arm) writeError(w http.ResponseWriter, status int, retryAfter time.Duration) {
	switch form := a.settings.RetryAfterAs; {
	case retryAfter <= 0:
	case form == "seconds":
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(retryAfter.Seconds()))))
	case form == "date":
		w.Header().Set("Retry-After", time.Now().Add(retryAfter+time.Second-1).UTC().Format(http.TimeFormat))
	default:
		w.Header().Set(form, strconv.FormatInt((retryAfter+time.Millisecond-1).Milliseconds(), 10))
	}
	code := strings.ReplaceAll(http.StatusText(status), " ", "")
	switch status {
	case http.StatusUnauthorized:
		code = "AuthenticationFailed"
	case http.StatusForbidden:
		code = "AuthorizationFailed"
	case http.StatusTooManyRequests:
		code = "SubscriptionRequestsThrottled"
	}
	refuse(w, status, code, strings.ToLower(http.StatusText(status)))
}

// refuse starts each message with a mark, by which a scenario can tell whether
// Azure's own text has reached a user.
func refuse(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, map[string]map[string]string{"error": {"code": code, "message": "ARM says: " + message}})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}

// listed ignores case, as Azure does in names.
func listed(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
