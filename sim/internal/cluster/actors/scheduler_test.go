package actors_test

import (
	"strings"
	"testing"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

func TestWhereAPodMayGo(t *testing.T) {
	const (
		web   = "labelSelector: {matchLabels: {app: web}}"
		apart = "affinity: {podAntiAffinity: {" + required + ": [{topologyKey: zone, " + web + "}]}}"
		port  = "containers: [{name: c, image: v1, ports: [{containerPort: 80, hostPort: 80}]}]"
		cpus  = "containers: [{name: c, image: v1, resources: {requests: {cpu: 1500m}}}]"
	)
	// Node a, which is tried first, has the pod `resident`. Node b is empty.
	for name, test := range map[string]struct{ nodeA, resident, spec, want string }{
		"anywhere":            {want: "a"},
		"cordon":              {nodeA: "unschedulable: true", want: "b"},
		"taint":               {nodeA: "taints: [{key: k, effect: NoSchedule}]", want: "b"},
		"tolerated taint":     {nodeA: "taints: [{key: k, effect: NoSchedule}]", spec: "tolerations: [{key: k, operator: Exists}]", want: "a"},
		"node selector":       {spec: "nodeSelector: {zone: b}", want: "b"},
		"resources":           {resident: cpus, spec: cpus, want: "b"},
		"host port":           {resident: port, spec: port, want: "b"},
		"anti-affinity":       {spec: apart, want: "b"},
		"repelled":            {resident: apart, want: "b"},
		"spread":              {spec: "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, " + web + "}]", want: "b"},
		"gate":                {spec: "schedulingGates: [{name: wait}]", want: "Scheduling is blocked due to non-empty scheduling gates"},
		"another's scheduler": {spec: "schedulerName: mine"},
		"device": {
			spec: "containers: [{name: c, image: v1, resources: {limits: {example.com/gpu: 1}}}]",
			want: "0/2 nodes are available: 2 Insufficient example.com/gpu.",
		},
		"affinity": {
			nodeA: "unschedulable: true", spec: "affinity: {podAffinity: {" + required + ": [{topologyKey: zone, " + web + "}]}}",
			want: "0/2 nodes are available: 1 node(s) didn't match pod affinity rules, 1 node(s) were unschedulable.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				body := func(spec string) string {
					if !strings.Contains(spec, "containers") {
						spec = container + ", " + spec
					}
					return "metadata: {labels: {app: web}}, spec: {" + spec + "}"
				}
				c.create("Node a", "metadata: {labels: {zone: a}}, status: {capacity: {cpu: 2}}, spec: {"+test.nodeA+"}")
				c.create("Node b", "metadata: {labels: {zone: b}}")
				c.create("Pod resident", body("nodeName: a, "+test.resident))
				c.create("Pod p", body(test.spec))
				c.settle()
				c.expect("Pod p", nodeName+condition("PodScheduled", "message"), test.want)
			})
		})
	}
}

func TestPodsSpreadAndWaitForRoom(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "status: {capacity: {pods: 2}}")
		c.create("Node b", "status: {capacity: {pods: 2}}")
		c.create("Deployment web", workload("replicas: 2"))
		c.settle()
		c.expect("Pod", nodeName, "a", "b")
		c.patch("Deployment web", "spec: {replicas: 5}")
		c.settle()
		c.expect("Pod", nodeName, "a", "a", "b", "b", "")
		c.create("Node c", "status: {capacity: {pods: 1}}")
		c.create("Pod late", pod("", ""))
		c.settle()
		c.expect("Pod", nodeName, "a", "a", "b", "b", "c", "")
		c.remove("Deployment web", "")
		c.settle()
		c.expect("Pod", isReady, "True")
	})
}

func TestAPodWaitsForItsCompany(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "metadata: {labels: {zone: a}}")
		c.create("Pod follower", pod("", "affinity: {podAffinity: {"+required+": [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}"))
		c.settle()
		c.expect("Pod", nodeName, "")
		c.create("Pod leader", pod("labels: {app: web}", ""))
		c.settle()
		c.expect("Pod", nodeName, "a", "a")
	})
}
