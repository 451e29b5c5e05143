package validation

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/validation"
)

var designs = map[string]func(*validation.Parts){
	"error-based":  errorBased,
	"no-cooldown":  noCooldown,
	"always-write": alwaysWrite,
}

// errorBased has validations that only succeed or err. An outage then looks like
// a verdict, shows the user Azure's own text, and is retried within seconds.
func errorBased(p *validation.Parts) {
	for _, validations := range [][]validation.Validation{p.Clusters, p.Pools} {
		for i, v := range validations {
			validations[i].Run = func(ctx context.Context, obj client.Object) *validation.Result {
				r := v.Run(ctx, obj)
				if r.Outcome == validation.Unknown {
					r.Outcome, r.UserMessage, r.RetryAfter = validation.Failed, r.ProviderMessage, time.Second
				}
				return r
			}
		}
	}
}

// noCooldown validates again on every watch event, and holds off only once Azure
// has refused it.
func noCooldown(p *validation.Parts) {
	cooled := p.Due
	p.Due = func(obj client.Object, now, notBefore time.Time) bool {
		cluster, ok := obj.(*v1alpha1.HostedCluster)
		return (ok && len(cluster.Status.Unknown) == 0) || cooled(obj, now, notBefore)
	}
}

// alwaysWrite sends the status after every reconcile.
func alwaysWrite(p *validation.Parts) {
	p.Changed = func(_, _ *v1alpha1.ValidationStatus) bool { return true }
}
