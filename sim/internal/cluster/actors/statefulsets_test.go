package actors_test

import (
	"testing"
	"time"
)

const (
	oneGi         = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	claimTemplate = "volumeClaimTemplates: [{metadata: {name: data}, spec: {" + oneGi + "}}]"
)

func TestAStatefulSetGoesInOrder(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("StatefulSet db", workload("replicas: 3, "+claimTemplate))
		c.wait(4 * time.Second)
		c.expect("Pod", "{.metadata.name}"+isReady, "db-0True", "db-1False")
		c.settle()
		c.expect("StatefulSet db", counts, "3 3 3")
		c.patch("StatefulSet db", "spec: {replicas: 1}")
		c.wait(1500 * time.Millisecond)
		c.expectNames("Pod", "db-0", "db-1")
		c.remove("StatefulSet db", "")
		c.settle()
		c.expectNames("Pod")
		c.expect("PersistentVolumeClaim", "{.metadata.name} "+phase, "data-db-0 Bound", "data-db-1 Bound", "data-db-2 Bound")
	})
}

func TestAParallelSetDeletesItsClaimsWhenTold(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("StatefulSet db", workload("replicas: 2, ordinals: {start: 5}, podManagementPolicy: Parallel, "+claimTemplate+
			", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}"))
		c.wait(time.Second)
		c.expectNames("Pod", "db-5", "db-6")
		c.patch("StatefulSet db", "spec: {replicas: 1}")
		c.settle()
		c.expectNames("PersistentVolumeClaim", "data-db-5")
		c.remove("StatefulSet db", "")
		c.settle()
		c.expectNames("PersistentVolumeClaim")
		c.expectNames("PersistentVolume")
	})
}

func TestAStatefulSetRollsDownToItsPartition(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const images = "{.metadata.name}:" + image
		c.create("StatefulSet db", workload("replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}"))
		c.settle()
		c.patch("StatefulSet db", newImage)
		c.wait(2 * time.Second)
		c.expect("Pod", images, "db-0:v1", "db-1:v1", "db-2:v2")
		c.settle()
		c.remove("Pod db-0", "")
		c.settle()
		c.expect("Pod", images, "db-0:v1", "db-1:v2", "db-2:v2")
		c.expect("StatefulSet db", "{.status['currentReplicas','updatedReplicas']}", "1 2")
		c.patch("StatefulSet db", "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}")
		c.settle()
		c.expect("StatefulSet db", "{.status.currentRevision}", c.read("Pod db-0", "{.metadata.labels.controller-revision-hash}")...)
		c.expect("Pod db-0", image, "v2")
	})
}

func TestOnDeleteLeavesPodsAlone(t *testing.T) {
	for _, set := range []string{"StatefulSet web", "DaemonSet web"} {
		simulate(t, nil, func(c *cluster) {
			c.create(set, workload("updateStrategy: {type: OnDelete}"))
			c.settle()
			c.patch(set, newImage)
			c.settle()
			c.expect("Pod", image, "v1")
			c.remove("Pod "+c.names("Pod")[0], "")
			c.settle()
			c.expect("Pod", image, "v2")
		})
	}
}

func TestADaemonSetFollowsNodesAndRollsOneByOne(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("DaemonSet agent", workload(""))
		c.settle()
		c.expect("Pod", nodeName, "ctrlsim-node")
		c.create("Node a", "")
		c.create("Node b", "spec: {unschedulable: true}")
		c.create("Node c", "spec: {taints: [{key: k, effect: NoSchedule}]}")
		c.settle()
		c.expect("Pod", nodeName, "a", "b")
		c.always = func() {
			if c.howMany("Pod", deleting+isReady, "True") < 1 {
				t.Error("no pod is ready")
			}
		}
		c.patch("DaemonSet agent", newImage)
		c.settle()
		c.expect("Pod", image, "v2", "v2")
		c.expect("DaemonSet agent", "{.status['desiredNumberScheduled','updatedNumberScheduled','numberAvailable']}", "2 2 2")
	})
}

func TestAPendingMemberGetsItsClaimAgain(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Node cordoned", "spec: {unschedulable: true}")
		c.create("StatefulSet db", workload(claimTemplate))
		c.settle()
		c.remove("PersistentVolumeClaim data-db-0", "")
		c.settle()
		c.create("Node a", "")
		c.settle()
		c.expect("Pod db-0", isReady, "True")
	})
}

func TestAnOrderedSetDoesNotShrinkPastTwoUnreadyPods(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const unready = "conditions: [{type: Ready, status: 'False'}]"
		c.create("StatefulSet db", workload("replicas: 3"))
		c.settle()
		c.setStatus("Pod db-1", unready)
		c.setStatus("Pod db-2", unready)
		c.patch("StatefulSet db", "spec: {replicas: 1}")
		c.settle()
		c.expectNames("Pod", "db-0", "db-1", "db-2")
		c.setStatus("Pod db-1", "conditions: [{type: Ready, status: 'True'}]")
		c.settle()
		c.expectNames("Pod", "db-0")
	})
}
