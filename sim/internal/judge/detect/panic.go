package detect

import (
	"fmt"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// panics finds the reconciles that panicked. Those with one stack are one finding.
type panics struct{ findings *findings }

func (p panics) observe(e *trace.Event, _ *request) {
	if end := outcome(e); end.Panic != "" {
		p.findings.add("panic", e.Controller+"\n"+end.Panic, e.Object.String(), func() Finding {
			return Finding{
				Broken: true, Controller: e.Controller, AtSeconds: e.At.Seconds(), Evidence: strings.Split(strings.TrimSpace(end.Panic), "\n"),
				Message: fmt.Sprintf("%s panicked on %s: %s", e.Controller, e.Object, strings.TrimPrefix(end.Error, "panic: ")),
			}
		})
	}
}

func (panics) finish(time.Duration) {}
