package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
)

// callWebhook is the API server's way to the controller's webhooks.
func (r *run) callWebhook(ctx context.Context, path string, body []byte) (status int, reply []byte, err error) {
	if slots := r.managers.slots; !r.managers.started && len(slots) > 0 && slots[0].env == nil {
		// The objects of 0s are admitted like any others, by a manager that is set up but not started.
		r.buildManager(slots[0])
	}
	up := slices.IndexFunc(r.managers.slots, func(s *slot) bool { return s.env != nil })
	if up < 0 {
		return 0, nil, errors.New("no endpoints available for the webhook's service")
	}
	target, origin := r.managers.slots[up].env.replica, fmt.Sprint("webhook ", path, r.key.With(string(body)))
	r.scheduler.Await(origin, func() { status, reply, err = target.Review(ctx, origin, path, body) })
	return status, reply, err
}

// reportUnusedWebhooks speaks up for webhooks that the harness gave no way to be called.
func (r *run) reportUnusedWebhooks() {
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		if len(r.cluster.List(admissionv1.Resource(resource), "")) > 0 {
			return
		}
	}
	var paths []string
	for _, env := range r.managers.all {
		paths = append(paths, env.replica.WebhookPaths()...)
	}
	slices.Sort(paths)
	if paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "/convert" }); len(paths) > 0 {
		r.judge.Report(judge.Finding{
			Kind:    "unused-webhook",
			Message: "no webhook configuration leads to " + strings.Join(paths, ", ") + ", so it was never called; set System.Webhooks",
		})
	}
}
