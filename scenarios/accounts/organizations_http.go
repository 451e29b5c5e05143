package accounts

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const targetPrefix = "AWSOrganizationsV20161128."

// input holds the members of every operation's request that the model knows.
type input struct {
	AccountName            string
	Email                  string
	AccountID              string `json:"AccountId"`
	CreateAccountRequestID string `json:"CreateAccountRequestId"`
	States                 []string
	MaxResults             *int
	NextToken              string

	// region is the one for which the request was signed.
	region string
}

// exception is an error's body.
type exception struct {
	Type    string `json:"__type"`
	Message string
	Reason  string `json:",omitempty"`
}

func (o *organizations) Operation(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("X-Amz-Target"), targetPrefix)
}

// Operations lists what the model answers.
func (o *organizations) Operations() []string { return slices.Sorted(maps.Keys(operations)) }

func (o *organizations) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := o.Operation(r)
	if operations[name] == nil {
		http.Error(w, "the model of AWS Organizations has no operation "+r.Header.Get("X-Amz-Target"), http.StatusNotImplemented)
		return
	}
	var in input
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		http.Error(w, "the model of AWS Organizations cannot take this "+name+": "+err.Error(), http.StatusNotImplemented)
		return
	}
	// The credential's scope is key/date/region/service/aws4_request.
	if scope := strings.Split(r.Header.Get("Authorization"), "/"); len(scope) > 2 {
		in.region = scope[2]
	}
	out, refusal, allowed := o.call(name, in)
	switch {
	case !allowed:
		o.WriteError(w, r, http.StatusTooManyRequests, 0)
	case refusal != nil:
		reply(w, http.StatusBadRequest, refusal)
	default:
		reply(w, http.StatusOK, out)
	}
}

func (o *organizations) call(name string, in input) (out *output, refusal *exception, allowed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.advance()
	if !o.buckets[name].Allow() {
		return nil, nil, false
	}
	for _, action := range actionsOf(name) {
		if o.settings.Allowed != nil && !slices.Contains(o.settings.Allowed, action) {
			return nil, &exception{Type: "AccessDeniedException", Message: "The caller may not " + action + "."}, true
		}
	}
	out, refusal = operations[name](o, in)
	return out, refusal, true
}

// actionsOf returns the IAM actions that the caller of an operation needs.
func actionsOf(operation string) []string {
	actions := []string{"organizations:" + operation}
	if operation == "CreateAccount" {
		actions = append(actions, "iam:CreateServiceLinkedRole")
	}
	return actions
}

// WriteError gives no time to retry at, since the exception has no member for one.
func (o *organizations) WriteError(w http.ResponseWriter, _ *http.Request, status int, _ time.Duration) {
	e := exception{Type: "InvalidInputException", Message: http.StatusText(status)}
	switch {
	case status == http.StatusTooManyRequests:
		e.Type = "TooManyRequestsException"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		e.Type = "AccessDeniedException"
	case status == http.StatusConflict:
		e.Type = "ConcurrentModificationException"
	case status >= http.StatusInternalServerError:
		e.Type = "ServiceException"
	}
	reply(w, status, e)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}
