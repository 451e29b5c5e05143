package actors_test

import (
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
)

func (c *cluster) expectAbout(kind string, want int) {
	c.t.Helper()
	if got := len(c.names(kind)); got < want-5 || got > want+5 {
		c.t.Errorf("there are %d objects of the kind %s, want about %d", got, kind, want)
	}
}

func TestPodsComeAndGoAtTwentyASecond(t *testing.T) {
	for target, body := range map[string]string{
		"ReplicaSet web":  workload("replicas: 150"),
		"StatefulSet web": workload("replicas: 150, podManagementPolicy: Parallel"),
		"Job web":         job("parallelism: 150", ""),
	} {
		t.Run(target, func(t *testing.T) {
			simulate(t, map[string]actors.Settings{"kubelet": {Off: true}, "scheduler": {Off: true}}, func(c *cluster) {
				c.create(target, body)
				c.wait(3 * time.Second)
				c.expectAbout("Pod", 30+3*20)
				c.settle()
				c.expectAbout("Pod", 150)
				c.remove(target, "propagationPolicy: Background")
				c.wait(3 * time.Second)
				c.expectAbout("Pod", 150-30-3*20)
				c.settle()
				c.expectNames("Pod")
			})
		})
	}
}

func TestAnOwnerOutlastsTheOrphaningOfItsDependents(t *testing.T) {
	simulate(t, map[string]actors.Settings{"kubelet": {Off: true}, "scheduler": {Off: true}}, func(c *cluster) {
		c.create("ReplicaSet web", workload("replicas: 70"))
		c.settle()
		c.remove("ReplicaSet web", "propagationPolicy: Orphan")
		c.wait(time.Second)
		c.expectNames("ReplicaSet", "web")
		c.settle()
		c.expectNames("ReplicaSet")
		c.expectAbout("Pod", 70)
	})
}

func TestThePaceCanBeLifted(t *testing.T) {
	simulate(t, map[string]actors.Settings{"replicaSets": {Delays: map[string]chance.Delay{"pace": {}}}}, func(c *cluster) {
		c.create("ReplicaSet web", workload("replicas: 60"))
		c.wait(20 * time.Millisecond)
		c.expectAbout("Pod", 60)
	})
}
