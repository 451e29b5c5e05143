package actors_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
)

func TestNothingIsScheduledWithoutWork(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("ConfigMap owner", "")
		c.create("Secret child", c.ownedBy("ConfigMap owner", true))
		c.patch("Secret child", "stringData: {a: b}")
		c.remove("Secret child", "")
		c.remove("ConfigMap owner", "")
		if len(c.timers) > 0 {
			t.Errorf("%d callbacks were scheduled", len(c.timers))
		}
	})
}

func TestEveryActorCanBeSwitchedOff(t *testing.T) {
	off := map[string]actors.Settings{}
	for name := range actors.Defaults() {
		off[name] = actors.Settings{Off: true}
	}
	simulate(t, off, func(c *cluster) {
		busyCluster(c)
		if len(c.log) > 0 {
			t.Errorf("the actors did %q", c.log)
		}
	})
}

func TestDelaysCanBeSet(t *testing.T) {
	simulate(t, map[string]actors.Settings{"kubelet": {Delays: map[string]chance.Delay{"start": {Median: time.Minute}}}}, func(c *cluster) {
		c.create("Pod p", pod("", ""))
		c.wait(time.Minute)
		c.expect("Pod p", phase, "Pending")
		c.wait(2 * time.Second)
		c.expect("Pod p", isReady, "True")
	})
}

func TestRunsRepeat(t *testing.T) {
	uneven := map[string]actors.Settings{}
	for name := range actors.Defaults() {
		uneven[name] = actors.Settings{Delays: map[string]chance.Delay{"delay": {Median: 10 * time.Millisecond, P99: time.Second}}}
	}
	for _, settings := range []map[string]actors.Settings{nil, uneven} {
		var logs [2][]string
		for i := range logs {
			simulate(t, settings, func(c *cluster) {
				busyCluster(c)
				c.expectNames("Pod")
				logs[i] = c.log
			})
		}
		if !slices.Equal(logs[0], logs[1]) {
			t.Errorf("two runs differ:\n%q\n%q", logs[0], logs[1])
		}
	}
}

// BenchmarkPods follows pods from their Deployments' creation to their
// deletion. The time for each pod should not grow with their number.
func BenchmarkPods(b *testing.B) {
	for _, pods := range []int{100, 1000} {
		b.Run(fmt.Sprint(pods), func(b *testing.B) {
			for b.Loop() {
				simulate(new(testing.T), nil, func(c *cluster) {
					for i := range pods / 10 {
						name := fmt.Sprint("web", i)
						c.create("Node "+name, "")
						c.create("Deployment "+name, strings.ReplaceAll(workload("replicas: 10"), "web", name))
						c.create("PodDisruptionBudget "+name, "spec: {minAvailable: 1, selector: {matchLabels: {app: "+name+"}}}")
					}
					c.settle()
					if ready := c.howMany("Pod", isReady, "True"); ready != pods {
						b.Errorf("%d pods are ready", ready)
					}
					for _, name := range c.names("Deployment") {
						c.remove("Deployment "+name, "")
					}
					c.settle()
				})
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*pods), "µs/pod")
		})
	}
}

func busyCluster(c *cluster) {
	c.create("Namespace other", "")
	c.create("Node a", "")
	c.create("Node b", "")
	c.create("PodDisruptionBudget web", "spec: {minAvailable: 1, selector: {}}")
	c.create("Job web", job("completions: 2", ""))
	sets := []string{"Deployment web", "StatefulSet db", "DaemonSet agent"}
	c.create(sets[0], workload("replicas: 4"))
	c.create(sets[1], workload("replicas: 2, "+claimTemplate))
	c.create(sets[2], workload(""))
	c.settle()
	for _, set := range sets {
		c.patch(set, newImage)
	}
	c.remove("Node a", "")
	c.settle()
	for _, set := range append(sets, "Job web", "Namespace other") {
		c.remove(set, "propagationPolicy: Foreground")
	}
	c.settle()
}

func TestWhatCannotBeModelledIsRefused(t *testing.T) {
	for words, provoke := range map[string]func(*cluster){
		"ReplicationController default/rc": func(c *cluster) {
			c.create("ReplicationController rc", "spec: {template: {metadata: {labels: {a: b}}, spec: {"+container+"}}}")
		},
		"the limit is 150000": func(c *cluster) { c.create("ReplicaSet web", workload("replicas: 2000000")) },
		"successPolicy": func(c *cluster) {
			c.create("Job j", job("completionMode: Indexed, successPolicy: {rules: [{succeededCount: 1}]}", ""))
		},
		"podFailurePolicy": func(c *cluster) {
			c.create("Job j", job("podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}", failing))
		},
		`ctrlsim.dev/run: "soon"`:      func(c *cluster) { c.create("Pod p", pod("annotations: {ctrlsim.dev/run: soon}", "")) },
		`ctrlsim.dev/exit-code: "300"`: func(c *cluster) { c.create("Pod p", pod("annotations: {ctrlsim.dev/exit-code: '300'}", "")) },
		"controlPlane: real": func(c *cluster) {
			c.create("HorizontalPodAutoscaler web", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}")
			c.create("APIService v1beta1.metrics.k8s.io", "spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: metrics}}")
		},
		"maxSurge": func(c *cluster) {
			c.create("DaemonSet d", workload("updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"))
			c.settle()
			c.patch("DaemonSet d", newImage)
		},
		"preemption for the pod default/urgent": func(c *cluster) {
			c.create("Node a", "status: {capacity: {pods: 1}}")
			c.create("Pod idle", pod("", ""))
			c.settle()
			c.create("Pod urgent", pod("", "priorityClassName: system-node-critical"))
		},
		"namespaceSelector": func(c *cluster) {
			c.create("Node a", "")
			c.create("Pod p", pod("", "affinity: {podAntiAffinity: {"+required+": [{topologyKey: zone, namespaceSelector: {}}]}}"))
		},
	} {
		t.Run(words, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				provoke(c)
				c.wait(time.Minute)
				c.expectRefusal(words)
			})
		})
	}
}
