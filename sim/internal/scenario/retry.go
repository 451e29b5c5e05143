package scenario

import (
	"cmp"
	"time"
)

// Retry says how a verb is tried again while the cluster refuses it. The zero value tries once.
type Retry struct {
	// For counts from the first try.
	For, Every time.Duration
}

const defaultRetryEvery = 5 * time.Second

var retryKey = Key{"retry", either(ASpan, StructOf(
	Key{"for", ASpan, "The time from the first try to the last. The default is the rest of the run."},
	Key{"every", ASpan, "The time between tries. The default is `5s`."},
)), "Retries an `apply`, `patch` or `delete` for as long as the cluster refuses it. A duration is short for `{for: DURATION}`."}

// retry reads the key from among those beside a verb.
func (r *stepReader) retry(v Verb, rest *Node) Retry {
	n := rest.Get("retry")
	if n == nil {
		return Retry{}
	}
	retry, span, every := Retry{For: r.plan.Duration}, n.Get("for"), n.Get("every")
	if n.Scalar() {
		span = n
	}
	if span != nil {
		retry.For = Span(span)
	}
	retry.Every = cmp.Or(Span(every), defaultRetryEvery)
	switch {
	case !v.Writes:
		r.Fail(n, "retry is for apply, patch and delete: nothing can refuse a %s", v.Key.Name())
	case every != nil && Span(every) == 0:
		r.Fail(every, "every: the time between tries must be above zero")
	case min(retry.For, r.plan.Duration)/retry.Every > maxRepeat:
		r.Fail(n, "retry: this comes to more than the limit of %d tries; give a longer every, or a shorter for", maxRepeat)
	}
	return retry
}
