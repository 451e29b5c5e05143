package apiserver

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

const boundPod = "{metadata: {name: p, labels: {app: a}}, spec: {nodeName: node, containers: [{name: c, image: i}]}}"

func TestGracePeriodOnlyShortens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, Options{})
		c.must(201, "POST", podsPath, boundPod)
		for _, step := range []struct{ options, ends string }{
			{"", "00:00:30Z 30"},
			{"{gracePeriodSeconds: 60}", "00:00:30Z 30"},
			{"{gracePeriodSeconds: 20}", "00:00:20Z 20"},
			{"{gracePeriodSeconds: 2}", "00:00:15Z 1"},
		} {
			pod := c.must(200, "DELETE", podsPath+"/p", step.options)
			equal(t, "after "+step.options, at(pod, "metadata.deletionTimestamp")+" "+at(pod, "metadata.deletionGracePeriodSeconds"), "2000-01-01T"+step.ends)
			time.Sleep(5 * time.Second)
		}
		c.must(200, "DELETE", podsPath+"/p", "{gracePeriodSeconds: 0}")
		c.must(404, "GET", podsPath+"/p", "")
	})
}

func TestEvictionSpendsItsBudget(t *testing.T) {
	const budget = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
	var told []string
	c := newCluster(t, Options{OnChange: func(_ context.Context, ch Change) { told = append(told, ch.Kind.Kind+"/"+ch.Subresource) }})
	c.must(201, "POST", budget, "{metadata: {name: b}, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}")
	c.must(200, "MERGE", budget+"/b/status", "{status: {observedGeneration: 1, disruptionsAllowed: 1}}")
	for _, want := range []int{201, 429} {
		c.must(201, "POST", podsPath, boundPod)
		c.must(200, "MERGE", podsPath+"/p/status", "{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}")
		told = nil
		c.must(want, "POST", podsPath+"/p/eviction", "{metadata: {name: p}}")
		equal(t, "changes", told, map[int]string{201: "[PodDisruptionBudget/status Pod/eviction Pod/eviction]", 429: "[]"}[want])
		c.must(200, "DELETE", podsPath+"/p", "{gracePeriodSeconds: 0}")
	}
}
