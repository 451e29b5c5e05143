package actors_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

const (
	counts   = "{.status['replicas','updatedReplicas','availableReplicas']}"
	deleting = "{.metadata.deletionTimestamp}"
	revision = `{.metadata.annotations.deployment\.kubernetes\.io/revision}`
)

var progress = condition("Progressing", "reason")

func TestADeploymentBecomesReadyWithNoNodes(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload("replicas: 3, minReadySeconds: 20"))
		c.wait(20 * time.Second)
		c.expect("Deployment web", "{.status.readyReplicas} "+condition("Available", "status"), "3 False")
		c.wait(5 * time.Second)
		c.expect("Deployment web", counts+" "+condition("Available", "status")+" "+progress, "3 3 3 True NewReplicaSetAvailable")
		c.expect("Deployment web", revision+" {.metadata.generation} {.status.observedGeneration}", "1 1 1")
		c.settle()
	})
}

func TestARollingUpdateKeepsItsBounds(t *testing.T) {
	for _, test := range []struct{ replicas, surge, unavailable int }{{1, 1, 0}, {5, 0, 1}, {5, 1, 0}, {6, 2, 2}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				c.create("Deployment web", workload(fmt.Sprintf("replicas: %d, strategy: {rollingUpdate: {maxSurge: %d, maxUnavailable: %d}}", test.replicas, test.surge, test.unavailable)))
				c.settle()
				most, fewest := 0, test.replicas
				c.always = func() {
					most, fewest = max(most, c.howMany("Pod", deleting, "")), min(fewest, c.howMany("Pod", deleting+isReady, "True"))
				}
				c.patch("Deployment web", newImage)
				c.settle()
				if most != test.replicas+test.surge || fewest != test.replicas-test.unavailable {
					t.Errorf("at most %d pods and at least %d ready", most, fewest)
				}
				c.expect("Pod", image, slices.Repeat([]string{"v2"}, test.replicas)...)
				c.expect("Deployment web", revision+" "+progress, "2 NewReplicaSetAvailable")
			})
		})
	}
}

func TestRecreateNeverMixesVersions(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload("replicas: 2, revisionHistoryLimit: 0, strategy: {type: Recreate}"))
		c.settle()
		c.always = func() {
			if c.howMany("Pod", image, "v1") > 0 && c.howMany("Pod", image, "v2") > 0 {
				t.Error("old and new pods exist together")
			}
		}
		c.patch("Deployment web", newImage)
		c.settle()
		c.expect("Pod", image+isReady, "v2True", "v2True")
		c.expect("ReplicaSet", revision, "2")
	})
}

func TestAStuckRolloutTimesOutAndRollsBack(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload("replicas: 2"))
		c.settle()
		c.patch("Deployment web", "spec: {template: {metadata: {annotations: {ctrlsim.dev/ready: never}}}}")
		c.wait(599 * time.Second)
		c.expect("Deployment web", counts+" "+progress, "3 1 2 ReplicaSetUpdated")
		c.wait(2 * time.Second)
		c.expect("Deployment web", progress, "ProgressDeadlineExceeded")
		c.patch("Deployment web", "spec: {template: {metadata: {annotations: null}}}")
		c.settle()
		c.expect("Deployment web", counts+" "+progress, "2 2 2 NewReplicaSetAvailable")
		c.expect("ReplicaSet", revision+":{.spec.replicas}", "2:0", "3:2")
	})
}

func TestAPausedDeploymentOnlyScales(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload(""))
		c.settle()
		c.patch("Deployment web", "spec: {paused: true, replicas: 2}")
		c.patch("Deployment web", newImage)
		c.settle()
		c.expect("Pod", image, "v1", "v1")
		c.patch("Deployment web", "spec: {paused: false}")
		c.settle()
		c.expect("Pod", image, "v2", "v2")
	})
}

func TestAStalledRolloutIsScaledInProportion(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload("replicas: 10"))
		c.settle()
		c.patch("Deployment web", "spec: {template: {metadata: {annotations: {ctrlsim.dev/ready: never}}}}")
		c.settle()
		c.expect("ReplicaSet", "{.spec.replicas}", "8", "5")
		c.patch("Deployment web", "spec: {replicas: 20}")
		c.settle()
		c.expect("ReplicaSet", "{.spec.replicas}", "15", "10")
		c.patch("Deployment web", "spec: {paused: true, replicas: 4}")
		c.settle()
		c.expect("ReplicaSet", "{.spec.replicas}", "3", "2")
	})
}

func TestRefusedPodsAreReportedAndRetried(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload(""))
		c.patch("Deployment web", "spec: {template: {spec: {serviceAccountName: absent}}}")
		c.wait(time.Minute)
		c.expect("Deployment web", condition("ReplicaFailure", "reason"), "FailedCreate")
		c.create("ServiceAccount absent", "")
		c.settle()
		c.expect("Deployment web", counts+condition("ReplicaFailure", "reason"), "1 1 1")
	})
}

func TestAReplicaSetAdoptsReleasesAndShrinks(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Pod stray", pod("labels: {app: web}, annotations: {controller.kubernetes.io/pod-deletion-cost: '5'}", ""))
		c.create("ReplicaSet web", workload("replicas: 3"))
		c.settle()
		c.expect("Pod", owners, "web", "web", "web")
		c.patch("ReplicaSet web", "spec: {replicas: 1}")
		c.settle()
		c.expectNames("Pod", "stray")
		c.patch("Pod stray", "metadata: {labels: null}")
		c.settle()
		c.expect("Pod", owners, "", "web")
	})
}

func TestAnAutoscalerHoldsItsTargetWithinBounds(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload(""))
		c.create("HorizontalPodAutoscaler web", "spec: {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
		for _, step := range [][2]string{{"1", "2"}, {"5", "3"}, {"0", "0"}} {
			c.patch("Deployment web", "spec: {replicas: "+step[0]+"}")
			c.settle()
			c.expect("Deployment web", "{.spec.replicas}", step[1])
		}
	})
}

func TestPausingKeepsAMissedDeadline(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node cordoned", "spec: {unschedulable: true}")
		c.create("Deployment web", workload(""))
		c.settle()
		c.patch("Deployment web", "spec: {paused: true}")
		c.settle()
		c.expect("Deployment web", condition("Progressing", "reason"), "ProgressDeadlineExceeded")
	})
}

func TestADeploymentShrinksOnItsCrowdedNode(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node a", "")
		c.create("Deployment web", workload("replicas: 2"))
		c.settle()
		c.patch("Node a", "spec: {unschedulable: true}")
		c.create("Node b", "")
		c.patch("Deployment web", "spec: {replicas: 3}")
		c.settle()
		c.patch("Deployment web", "spec: {replicas: 2}")
		c.settle()
		c.expect("Pod", nodeName, "a", "b")
	})
}
