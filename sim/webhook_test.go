package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

const (
	twoVersions = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.ctrlsim.dev}
spec:
  group: ctrlsim.dev
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {cogs: {type: integer}}}}}
    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {teeth: {type: integer}}}}}
`
	conversionPatch = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.ctrlsim.dev}
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig: {service: {namespace: system, name: webhook-service, path: /convert}}
      conversionReviewVersions: [v1]
`
)

// renameCogs converts Gears between the two versions.
func renameCogs(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	_ = json.NewDecoder(r.Body).Decode(&review)
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		var gear map[string]any
		_ = json.Unmarshal(raw.Raw, &gear)
		gear["apiVersion"], gear["cogs"], gear["teeth"] = review.Request.DesiredAPIVersion, gear["teeth"], gear["cogs"]
		raw.Raw, _ = json.Marshal(gear)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, raw)
	}
	_ = json.NewEncoder(w).Encode(review)
}

func TestKubebuildersConversionPatchCounts(t *testing.T) {
	const body = `
timeline: [{at: 1m, apply: {apiVersion: ctrlsim.dev/v1, kind: Gear, metadata: {name: g}, cogs: 12}}]
measures: {teeth: {sum: {kind: Gear, of: "self.?teeth.orValue(0)"}}}
`
	system := setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(renameCogs))
		return nil
	})
	files := fstest.MapFS{"bases/gears.yaml": {Data: []byte(twoVersions)}}
	system.CRDs = files
	mustSay(t, play(t, system, body).finding("unused-webhook").Message, "/convert")
	files["patches/webhook_in_gears.yaml"] = &fstest.MapFile{Data: []byte(conversionPatch)}
	play(t, system, body).wantMetric("teeth", 12)
}
