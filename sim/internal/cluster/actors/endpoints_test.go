package actors_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	webService = "spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}"
	addresses  = "{.subsets[*].addresses[*].targetRef.name}/{.subsets[*].notReadyAddresses[*].targetRef.name}"
	conditions = "{.endpoints[*].conditions['ready','serving','terminating']}"
)

func TestEndpointsFollowAPodsLife(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "metadata: {labels: {topology.kubernetes.io/zone: east}}")
		c.create("Service web", "metadata: {labels: {team: shop}}, "+webService)
		c.settle()
		c.expect("Endpoints web", addresses+" {.metadata.labels.team}", "/ shop")
		c.expect("EndpointSlice", `{.metadata.labels['team','kubernetes\.io/service-name','endpointslice\.kubernetes\.io/managed-by']} {.metadata.ownerReferences[0].kind} {.ports[*].port}`,
			"shop web endpointslice-controller.k8s.io Service ")
		c.create("Pod p", pod("labels: {app: web}", "hostname: first, subdomain: web"))
		c.wait(2500 * time.Millisecond)
		c.expect("Endpoints web", addresses, "/p")
		c.expect("EndpointSlice", conditions, "false false false")
		c.settle()
		c.expect("Endpoints web", addresses+" {.subsets[0].ports[0].port}", "p/ 8080")
		c.expect("EndpointSlice", conditions+" {.endpoints[0]['addresses','hostname','zone','nodeName']} {.ports[0].port}", `true true false ["10.128.0.1"] first east a 8080`)
		c.remove("EndpointSlice "+c.names("EndpointSlice")[0], "")
		c.remove("Endpoints web", "")
		c.settle()
		c.remove("Pod p", "")
		c.wait(500 * time.Millisecond)
		c.expect("Endpoints web", addresses, "/")
		c.expect("EndpointSlice", conditions, "false true true")
		c.settle()
		c.expect("EndpointSlice", conditions+"{.ports[*].port}", "")
		c.remove("Service web", "propagationPolicy: Foreground")
		c.settle()
		c.expectNames("Endpoints")
		c.expectNames("EndpointSlice")
	})
}

func TestNamedPortsSplitSlicesAndUnreadyAddressesCanBePublished(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Service db", "spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}, ports: [{port: 1, targetPort: sql}]}")
		for name, port := range map[string]string{"a": "sql, containerPort: 3306", "b": "sql, containerPort: 3307", "c": "other, containerPort: 1"} {
			c.create("Pod "+name, "metadata: {labels: {app: db}, annotations: {ctrlsim.dev/ready: never}}, spec: {containers: [{name: c, image: v1, ports: [{name: "+port+"}]}]}")
		}
		c.settle()
		c.expect("EndpointSlice", "{.endpoints[*].targetRef.name} {.ports[*].port} "+conditions, "a 3306 true false false", "b 3307 true false false", "c  true false false")
		c.expect("Endpoints db", addresses+" {.subsets[*].ports[0].port} {.metadata.labels}",
			`a b/ 3306 3307 {"endpoints.kubernetes.io/managed-by":"endpoint-controller","service.kubernetes.io/headless":""}`)
	})
}

func TestSlicesHoldEachPodOnceAndAHundredAtMost(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		random := rand.New(rand.NewPCG(1, 2))
		c.create("Service web", webService)
		c.create("ReplicaSet web", workload("replicas: 230"))
		c.settle()
		if got := len(c.names("EndpointSlice")); got != 3 {
			t.Errorf("230 pods are in %d slices", got)
		}
		for range 5 {
			pods := c.names("Pod")
			c.patch("Pod "+pods[random.IntN(len(pods))], "metadata: {labels: {app: other}}")
			c.patch("ReplicaSet web", fmt.Sprintf("spec: {replicas: %d}", 60+random.IntN(100)))
			c.settle()
			var got []string
			for _, slice := range c.read("EndpointSlice", "{.endpoints[*].targetRef.name}") {
				if got = append(got, strings.Fields(slice)...); slice == "" || len(strings.Fields(slice)) > 100 {
					t.Errorf("a slice holds %q", slice)
				}
			}
			want := strings.Fields(strings.Join(c.read("Pod", "{.metadata.name}={.metadata.labels.app}"), " "))
			want = slices.DeleteFunc(want, func(pod string) bool { return !strings.HasSuffix(pod, "=web") })
			if slices.Sort(got); strings.Join(got, "=web ")+"=web" != strings.Join(want, " ") {
				t.Fatalf("the slices hold %q, want %q", got, want)
			}
			c.expect("Endpoints web", addresses, strings.Join(got, " ")+"/")
		}
	})
}

func TestHandWrittenEndpointsAreMirrored(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const slice = "{.addressType} {.endpoints[*].addresses[0]} {.endpoints[*].conditions.ready} {.ports[0].port} {.metadata.ownerReferences[0].kind}"
		c.create("Endpoints db", "subsets: [{addresses: [{ip: 192.0.2.1}, {ip: '2001:db8::1'}], notReadyAddresses: [{ip: 192.0.2.2}], ports: [{port: 5432}]}]")
		c.settle()
		c.expectNames("EndpointSlice")
		c.create("Service db", "spec: {ports: [{port: 5432}]}")
		c.settle()
		c.expect("EndpointSlice", slice, "IPv4 192.0.2.1 192.0.2.2 true false 5432 Endpoints", "IPv6 2001:db8::1 true 5432 Endpoints")
		c.patch("Endpoints db", "subsets: [{addresses: [{ip: 192.0.2.2}], ports: [{port: 5433}]}]")
		c.settle()
		c.expect("EndpointSlice", slice, "IPv4 192.0.2.2 true 5433 Endpoints")
		c.patch("Endpoints db", "metadata: {labels: {endpointslice.kubernetes.io/skip-mirror: 'true'}}")
		c.settle()
		c.expectNames("EndpointSlice")
	})
}
