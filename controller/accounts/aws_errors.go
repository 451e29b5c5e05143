package accounts

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func violates(err error, reason types.ConstraintViolationExceptionReason) bool {
	violation, ok := errors.AsType[*types.ConstraintViolationException](err)
	return ok && violation.Reason == reason
}

// throttled reports a refusal that passes within minutes.
func throttled(err error) bool {
	return retry.ThrottleErrorCode{Codes: retry.DefaultThrottleErrorCodes}.IsErrorThrottle(err).Bool() ||
		is[*types.ConcurrentModificationException](err) ||
		violates(err, types.ConstraintViolationExceptionReasonAccountCreationRateLimitExceeded) ||
		violates(err, types.ConstraintViolationExceptionReasonCloseAccountRequestsLimitExceeded)
}

// refused reports that AWS has turned a request down, so that it had no effect,
// and that asking again soon will not help.
func refused(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok || throttled(err) || (retry.RetryableErrorCode{Codes: retry.DefaultRetryableErrorCodes}).IsErrorRetryable(err).Bool() {
		return false
	}
	// The SDK knows whose fault an error is only if the operation declares it,
	// and none declares a bad signature or an expired token.
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status := reply.HTTPStatusCode()
		return status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout
	}
	return api.ErrorFault() == smithy.FaultClient
}

// summary leaves out the request ID, which would make each Event a new one.
func summary(err error) string {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return "no answer"
	}
	code := api.ErrorCode()
	if violation, ok := errors.AsType[*types.ConstraintViolationException](err); ok {
		code += " (" + string(violation.Reason) + ")"
	}
	return fmt.Sprintf("%s: %.500s", code, api.ErrorMessage())
}
