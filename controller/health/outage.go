package health

import (
	"cmp"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

const reasonAPIErrors = "PersistentAPIErrors"

// outage times one reconciler's run of API errors. The start is in the status,
// to outlive a restart, and in memory, since the status may be out of reach too.
type outage struct {
	name  string
	since time.Time
}

// observe notes how an attempt came out, and reports whether errors have now
// lasted for the tolerance.
func (o *outage) observe(status *v1alpha1.OperatorHealth, err error, now time.Time, tolerance time.Duration) bool {
	if err == nil {
		o.since = time.Time{}
		delete(status.FailingSince, o.name)
		return false
	}
	if stored, ok := status.FailingSince[o.name]; ok {
		o.since = stored.Time
	} else if o.since.IsZero() {
		o.since = now.Truncate(time.Microsecond)
	}
	if status.FailingSince == nil {
		status.FailingSince = map[string]metav1.MicroTime{}
	}
	status.FailingSince[o.name] = metav1.NewMicroTime(o.since)
	return now.Sub(o.since) >= tolerance
}

// failing words a lasting error. It leaves out the error's own text, which may
// differ each time: each new message would wake the reconciler and defeat its backoff.
func failing(what string, err error) string {
	return fmt.Sprintf("%s keeps failing (%s)", what, cmp.Or(string(apierrors.ReasonForError(err)), "no answer"))
}
