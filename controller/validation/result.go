package validation

import (
	"context"
	"fmt"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Validation is one question about an object, with a condition of its own.
type Validation struct {
	// Type is the condition's type.
	Type string
	// Run answers the question. It must not modify the object.
	Run func(ctx context.Context, obj client.Object) *Result
}

// Outcome is a validation's verdict.
type Outcome string

// The outcomes. Unknown means that the validation could not tell.
const (
	Passed  Outcome = "Passed"
	Failed  Outcome = "Failed"
	Unknown Outcome = "Unknown"
)

// Result is what one run of a validation found. A nil or malformed one counts as Unknown.
type Result struct {
	Outcome Outcome
	// Reason is the condition's reason, in CamelCase.
	Reason string
	// UserMessage is the condition's message.
	UserMessage string
	// ProviderMessage is for whoever runs the service. It goes to the log alone.
	ProviderMessage string
	// RetryAfter is the earliest retry. Zero means the cooldown setting.
	RetryAfter time.Duration
	// ReportError makes an Unknown result the reconcile's error. Otherwise it is only logged.
	ReportError bool
}

var statuses = map[Outcome]metav1.ConditionStatus{
	Passed: metav1.ConditionTrue, Failed: metav1.ConditionFalse, Unknown: metav1.ConditionUnknown,
}

// What the API accepts in a condition. One refused condition would block the
// write of all the others.
var validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]{0,998}[A-Za-z0-9_])?$`)

const maxMessage = 32768

// wellFormed returns r if it is, and else an Unknown result that says what was wrong.
func wellFormed(r *Result) Result {
	broken := Result{Outcome: Unknown, UserMessage: "The validation gave no usable result", ReportError: true}
	switch {
	case r == nil:
		broken.Reason, broken.ProviderMessage = "NilResult", "the validation returned nil"
	case statuses[r.Outcome] == "" || !validReason.MatchString(r.Reason) || r.RetryAfter < 0 || len(r.UserMessage) > maxMessage:
		broken.Reason, broken.ProviderMessage = "MalformedResult", fmt.Sprintf("the validation returned %+v", *r)
	default:
		return *r
	}
	return broken
}
