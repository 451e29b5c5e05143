package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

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
	const convert = "/convert"
	admits := len(r.cluster.List(admissionv1.Resource("mutatingwebhookconfigurations"), ""))+
		len(r.cluster.List(admissionv1.Resource("validatingwebhookconfigurations"), "")) > 0
	unconverted := slices.ContainsFunc(r.Files.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return len(crd.Spec.Versions) > 1 }) &&
		!slices.ContainsFunc(r.Files.CRDs, convertsByWebhook)
	var paths []string
	for _, env := range r.managers.all {
		paths = append(paths, env.replica.WebhookPaths()...)
	}
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return path == convert && !unconverted || path != convert && admits
	})
	if len(paths) > 0 {
		r.judge.Report(judge.Finding{
			Kind: "unused-webhook",
			Message: "nothing leads to " + strings.Join(paths, ", ") + ", so it was never called; " +
				"put webhook configurations in System.Webhooks, and a CRD's conversion patch in System.CRDs",
		})
	}
}

func convertsByWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}
