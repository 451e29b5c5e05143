package actors_test

import (
	"fmt"
	"testing"
	"time"
)

const (
	held       = "finalizers: [example.com/hold]"
	nodeIsLost = "conditions: [{type: Ready, status: Unknown}]"
	noExecute  = `{.spec.taints[?(@.effect=="NoExecute")].effect}`
)

var disruption = condition("DisruptionTarget", "reason")

func TestTaintsFollowANodesState(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const taints = "{.spec.taints[*].key}"
		c.create("Node a", "")
		c.create("Pod p", pod("", ""))
		c.settle()
		c.create("Node cordoned", "spec: {unschedulable: true}")
		c.expect("Node a", isReady+taints, "True")
		c.patch("Node a", "spec: {unschedulable: true}")
		c.settle()
		c.expect("Node a", taints, "node.kubernetes.io/unschedulable")
		c.patch("Node a", "spec: {unschedulable: false}")

		c.setStatus("Node a", "conditions: [{type: Ready, status: Unknown}]")
		c.wait(299 * time.Second)
		c.expect("Node a", taints, "node.kubernetes.io/unreachable node.kubernetes.io/unreachable")
		c.expect("Pod p", isReady+"{.metadata.deletionGracePeriodSeconds}", "False")
		c.settle()
		c.expect("Pod p", "{.metadata.deletionGracePeriodSeconds} "+disruption, "30 DeletionByTaintManager")

		c.setStatus("Node a", "conditions: [{type: Ready, status: 'True'}]")
		c.settle()
		c.expect("Node a", taints, "")
		c.expectNames("Pod")
	})
}

func TestPodsGoWithTheirNode(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "")
		c.create("Deployment web", workload(""))
		c.settle()
		c.remove("Node a", "")
		c.wait(39 * time.Second)
		c.expect("Pod", nodeName, "a")
		c.settle()
		c.expect("Pod", nodeName+phase, "Pending")
	})
}

func TestEvictionsSlowDownAsMoreNodesFail(t *testing.T) {
	type zone struct{ nodes, failed int }
	for name, test := range map[string]struct {
		zones []zone
		// tainted counts the nodes under NoExecute after 1 s, 25 s and 150 s.
		tainted [3]int
	}{
		"the only node":              {[]zone{{1, 1}}, [3]int{0, 0, 0}},
		"every zone":                 {[]zone{{2, 2}, {2, 2}}, [3]int{0, 0, 0}},
		"two of three":               {[]zone{{3, 2}}, [3]int{1, 2, 2}},
		"half of a zone":             {[]zone{{10, 5}}, [3]int{1, 3, 5}},
		"most of a small zone":       {[]zone{{50, 28}, {1, 0}}, [3]int{0, 0, 0}},
		"most of a large zone":       {[]zone{{51, 29}}, [3]int{1, 1, 2}},
		"one whole zone of two":      {[]zone{{4, 4}, {1, 0}}, [3]int{1, 3, 4}},
		"each zone has its own pace": {[]zone{{9, 4}, {9, 4}}, [3]int{2, 6, 8}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				var failing []string
				for z, zone := range test.zones {
					for i := range zone.nodes {
						node := fmt.Sprintf("Node n%d-%d", z, i)
						c.create(node, fmt.Sprintf("metadata: {labels: {topology.kubernetes.io/zone: z%d}}", z))
						if i < zone.failed {
							failing = append(failing, node)
						}
					}
				}
				c.settle()
				for _, node := range failing {
					c.setStatus(node, nodeIsLost)
				}
				var tainted [3]int
				for i, wait := range []time.Duration{time.Second, 24 * time.Second, 125 * time.Second} {
					c.wait(wait)
					tainted[i] = c.howMany("Node", noExecute, "NoExecute")
				}
				if tainted != test.tainted {
					t.Errorf("tainted %v, want %v", tainted, test.tainted)
				}
			})
		})
	}
}

func TestEvictionsStopWhileNoNodeIsReady(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "")
		c.create("Node b", "")
		c.create("Pod p", pod("", "nodeName: a"))
		c.settle()
		c.setStatus("Node a", nodeIsLost)
		c.wait(time.Minute)
		c.expect("Node a", noExecute, "NoExecute")
		c.setStatus("Node b", nodeIsLost)
		c.settle()
		c.expect("Node", noExecute, "", "")
		c.expect("Pod p", "{.metadata.deletionGracePeriodSeconds}", "")
		c.setStatus("Node b", "conditions: [{type: Ready, status: 'True'}]")
		c.settle()
		c.expect("Pod p", "{.metadata.deletionGracePeriodSeconds}", "30")
	})
}

func TestANodeOutOfServiceLetsItsPodsGo(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "")
		c.create("Pod p", pod(held, ""))
		c.settle()
		c.setStatus("Node a", nodeIsLost)
		c.remove("Pod p", "")
		c.settle()
		c.expect("Pod p", phase+" {.metadata.deletionGracePeriodSeconds}", "Running 30")
		c.patch("Node a", "spec: {taints: [{key: node.kubernetes.io/out-of-service, value: nodeshutdown, effect: NoExecute}]}")
		c.wait(21 * time.Second)
		c.expect("Pod p", phase+" {.metadata.deletionGracePeriodSeconds}", "Failed 0")
	})
}

func TestPodsWithNoNodeAreCollected(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const state = "{.metadata.name} " + phase + " {.metadata.deletionGracePeriodSeconds} "
		c.create("Node a", "")
		c.create("Pod server", pod(held, ""))
		c.create("Pod task", pod(held, "restartPolicy: Never"))
		c.create("Pod astray", pod(held, "nodeName: typo"))
		c.create("Pod early", pod("", "nodeName: late"))
		c.wait(30 * time.Second)
		c.expect("Pod astray", phase, "Pending")
		c.create("Node late", "")
		c.remove("Node a", "")
		c.settle()
		c.expect("Pod", state+disruption, "server Failed 0 DeletionByPodGC", "task Succeeded 0 ", "astray Failed 0 DeletionByPodGC", "early Running  ")
	})
}

func TestADaemonOnTheHostsNetworkComesBeforeThatNetwork(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		daemon := func(app, spec string) string {
			return "spec: {selector: {matchLabels: {app: " + app + "}}, template: " + "{" + pod("labels: {app: "+app+"}", spec) + "}}"
		}
		c.create("Node a", "")
		c.create("Node b", "")
		c.settle()
		c.setStatus("Node a", "conditions: [{type: NetworkUnavailable, status: 'True'}]")
		c.settle()
		c.create("DaemonSet cni", daemon("cni", "hostNetwork: true"))
		c.create("DaemonSet logs", daemon("logs", ""))
		c.create("DaemonSet pinned", daemon("pinned", "hostNetwork: true, nodeName: a"))
		c.settle()
		c.expect("Pod", "{.metadata.labels.app} "+nodeName, "cni a", "cni b", "logs b", "pinned a")
	})
}
