package health

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/health"
)

var designs = map[string]func(*health.Parts){"first-only": firstOnly}

// firstOnly stops at the first degraded sub-controller that it meets. Which one
// that is depends on which of them won the race to write at the start.
func firstOnly(p *health.Parts) {
	summarize := p.Summarize
	p.Summarize = func(degraded []metav1.Condition) string { return summarize(degraded[:1]) }
}
