package sim_test

import (
	"context"
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"
)

func TestEndpointsThatAScenarioAppliesStand(t *testing.T) {
	service := func(name string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {selector: {app: shop}, ports: [{port: 80}]}}"
	}
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: shop, labels: {app: shop}}, spec: {" + shopContainers + "}}"
	play(t, idle(), "timeline:\n"+applyStep("0s", service("own"), service("other"), pod)+
		applyStep("5m", "{apiVersion: v1, kind: Endpoints, metadata: {name: own}, subsets: [{addresses: [{ip: 192.0.2.1}]}]}")+`
  - {at: 6m, delete: {kind: Pod, name: shop}}
measures:
  own: {count: {kind: Endpoints, name: own, where: "has(self.subsets)"}}
  other: {count: {kind: Endpoints, name: other, where: "has(self.subsets)"}}
expect: {late: "at(own, duration('4m')) == 0 && at(other, duration('4m')) == 1", stands: own == 1 && other == 0}
`).wantFailed()

	reader := each(func(ctx context.Context, w work) error { return w.List(ctx, &discoveryv1.EndpointSliceList{}) })
	given := oneWidget + applyStep("0s", service("own"), service("other"))
	play(t, reader, given).wantFailed()
	refused(t, reader, given+`
reactions:
  - when: {kind: Service, name: own}
    apply: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: a, labels: {kubernetes.io/service-name: "${self.metadata.name}"}}, addressType: IPv4}
`, false, "not modelled", "EndpointSlices of the Service default/other")
}
