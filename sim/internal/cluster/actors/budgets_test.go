package actors_test

import (
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const budget = "{.status['expectedPods','desiredHealthy','currentHealthy','disruptionsAllowed']}"

func TestBudgetStatus(t *testing.T) {
	for rule, want := range map[string]string{
		"minAvailable: 3": "5 3 5 2", "minAvailable: 60%": "4 3 5 2", "maxUnavailable: 1": "4 3 5 2", "maxUnavailable: 30%": "4 2 5 3",
	} {
		t.Run(rule, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				c.create("Deployment web", workload("replicas: 4"))
				c.create("Pod bare", pod("labels: {app: web}", ""))
				c.create("Pod other", pod("labels: {app: db}", ""))
				c.create("PodDisruptionBudget web", "spec: {selector: {matchLabels: {app: web}}, "+rule+"}")
				c.settle()
				c.expect("PodDisruptionBudget web", budget, want)
			})
		})
	}
}

func TestABudgetPacesEvictions(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Deployment web", workload("replicas: 2"))
		c.create("PodDisruptionBudget web", "spec: {selector: {}, maxUnavailable: 1}")
		c.settle()
		pods := c.names("Pod")
		if err := c.evict(pods[0]); err != nil {
			t.Fatal(err)
		}
		c.wait(2 * time.Second)
		if err := c.evict(pods[1]); !apierrors.IsTooManyRequests(err) {
			t.Errorf("a second eviction before the new pod is ready: %v", err)
		}
		c.settle()
		if err := c.evict(pods[1]); err != nil {
			t.Error(err)
		}
	})
}

func TestABudgetOverDaemonsAllowsNothing(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("DaemonSet web", workload(""))
		c.create("PodDisruptionBudget web", "spec: {selector: {}, maxUnavailable: 1}")
		c.settle()
		c.expect("PodDisruptionBudget web", "{.status.disruptionsAllowed} "+condition("DisruptionAllowed", "reason"), "0 SyncFailed")
	})
}
