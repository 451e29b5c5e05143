package sim_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestReadingWhatNoActorMakesStopsTheRun(t *testing.T) {
	const aggregated = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: whole}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}"
	const service = "apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.shop.example.com}, " +
		"spec: {group: shop.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: shop}}"
	given := oneWidget + applyStep("1m", "{"+aggregated+"}", "{"+service+"}",
		"{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {selector: {app: shop}, ports: [{port: 80}]}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {"+shopContainers+"}}")
	play(t, idle(), given).wantFailed()
	for words, test := range map[string]struct {
		list   client.ObjectList
		supply string
	}{
		"aggregated ClusterRole whole": {
			&rbacv1.ClusterRoleList{}, "{" + aggregated + ", rules: [{verbs: [get], nonResourceURLs: [/a]}]}",
		},
		"conditions of the APIService v1.shop.example.com": {
			&unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIServiceList"}},
			"{" + service + ", status: {conditions: [{type: Available, status: 'True'}]}}",
		},
		"Events about pods": {&corev1.EventList{}, "{apiVersion: v1, kind: Event, metadata: {name: a}, involvedObject: {kind: Pod, namespace: default, name: shop}}"},
	} {
		reader := each(func(ctx context.Context, w work) error { return w.List(ctx, test.list) })
		refused(t, reader, given, false, "not modelled", words)
		play(t, reader, given+applyStep("5m", test.supply)).wantFailed()
		play(t, reader, oneWidget).wantFailed()
	}
}

func TestATokenSecretGetsItsToken(t *testing.T) {
	play(t, idle(), "timeline:\n"+applyStep("0s",
		"{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: key, annotations: {kubernetes.io/service-account.name: clerk}}}",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: clerk}}")+`
measures:
  filled: {count: {kind: Secret, where: "self.?data.?token.orValue('') != ''"}}
`).wantMetric("filled", 1)
}

func TestAnEphemeralVolumeHasAClaimForAsLongAsItsPod(t *testing.T) {
	play(t, idle(), "timeline:\n"+applyStep("0s", "{apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {"+shopContainers+
		", volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}}")+`
  - {at: 5m, delete: {kind: Pod, name: shop}}
measures:
  claims: {count: {kind: PersistentVolumeClaim, name: shop-scratch, where: "self.status.phase == 'Bound'"}}
  running: {count: {kind: Pod, where: "self.status.phase == 'Running'"}}
expect: {made: "at(claims, duration('4m')) == 1 && at(running, duration('4m')) == 1", gone: claims == 0}
`).wantFailed()
}

func TestAnInvalidEndpointSliceIsRefused(t *testing.T) {
	refused(t, idle(), "timeline:\n"+applyStep("0s", "{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: e}, addressType: IPv6, endpoints: [{addresses: [192.0.2.7]}]}"),
		true, "must be an IPv6 address")
}
