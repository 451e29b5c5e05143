package sim_test

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

const webhookManifests = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: mutating-webhook-configuration}
webhooks:
  - name: msecret.ctrlsim.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {service: {name: webhook-service, namespace: system, path: /mutate--v1-secret}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
`

// stamper admits a Secret after asking the API server about its namespace.
type stamper struct{ client.Reader }

func (s stamper) Default(ctx context.Context, object *corev1.Secret) error {
	switch object.Name {
	case "unwanted":
		return errors.New("nobody wants it")
	case "slow":
		time.Sleep(time.Minute)
	}
	namespace := &corev1.Namespace{}
	err := s.Get(ctx, client.ObjectKey{Name: object.Namespace}, namespace)
	object.Labels = map[string]string{"phase": string(namespace.Status.Phase)}
	return err
}

func stamping() sim.System {
	system := setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		return ctrl.NewWebhookManagedBy(mgr, &corev1.Secret{}).WithDefaulter(stamper{mgr.GetAPIReader()}).Complete()
	})
	system.Webhooks = fstest.MapFS{"manifests.yaml": {Data: []byte(webhookManifests)}}
	return system
}

func TestWebhooksAdmitAndRefuse(t *testing.T) {
	p := play(t, stamping(), `
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: before-the-manager}}}
  - {at: 1m, apply: {apiVersion: v1, kind: Secret, metadata: {name: later}}}
  - {at: 1m, patch: {kind: Secret, namespace: default, name: later, merge: {stringData: {in: order}}}}
  - {at: 2m, apply: {apiVersion: v1, kind: Secret, metadata: {name: unwanted}}}
  - {at: 3m, apply: {apiVersion: v1, kind: Secret, metadata: {name: slow}}}
  - {at: 5m, restart: {down: 1m}}
  - {at: 5m30s, apply: {apiVersion: v1, kind: Secret, metadata: {name: while-down}}}
measures:
  all: {count: {kind: Secret}}
  stamped: {count: {kind: Secret, selector: {phase: Active}}}
`)
	p.wantMetric("all", 2)
	p.wantMetric("stamped", 2)
	p.wantFailed("timeline[3]", "timeline[4]", "timeline[6]")
	mustSay(t, p.Checks[0].Message, "nobody wants it")
	mustSay(t, p.Checks[1].Message, "deadline exceeded")
}

func TestAWebhookWithoutAConfigurationIsAFinding(t *testing.T) {
	system := stamping()
	system.Webhooks = nil
	mustSay(t, play(t, system, "").finding("unused-webhook").Message, "/mutate--v1-secret", "System.Webhooks")
}
