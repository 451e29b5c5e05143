package sim_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestReadingWhatNoActorMakesStopsTheRun(t *testing.T) {
	given := oneWidget + applyStep("1m", "{apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {"+shopContainers+"}}")
	play(t, idle(), given).wantFailed()
	reader := each(func(ctx context.Context, w work) error { return w.List(ctx, &corev1.EventList{}) })
	refused(t, reader, given, false, "not modelled", "Events about pods")
	play(t, reader, given+applyStep("5m", "{apiVersion: v1, kind: Event, metadata: {name: a}, involvedObject: {kind: Pod, namespace: default, name: shop}}")).wantFailed()
	play(t, reader, oneWidget).wantFailed()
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
