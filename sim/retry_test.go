package sim_test

import (
	"testing"
	"time"
)

const webhookDown = `
measures: {stamped: {count: {kind: Secret, selector: {phase: Active}}}}
timeline:
  - {at: 1m, restart: {down: 1m}}
`

func TestAStepIsTriedAgainWhileAWebhookIsDown(t *testing.T) {
	p := play(t, stamping(), webhookDown+`
  - at: 1m1s
    retry: {every: 20s}
    apply:
      - {apiVersion: v1, kind: Secret, metadata: {name: late}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {generateName: free-}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: child, ownerReferences: [{apiVersion: v1, kind: Secret, name: late}]}}
  - {at: 1m2s, retry: 5m, patch: {kind: Secret, name: late, merge: {stringData: {a: b}}}}
`)
	p.wantFailed()
	p.wantAt("created Secret default/late", 2*time.Minute+time.Second)
	p.wantAt("created ConfigMap default/free-", time.Minute+time.Second)
	p.wantAt(`updated ConfigMap default/child: metadata.ownerReferences`, 2*time.Minute+time.Second)
	p.wantAt("updated Secret default/late", 2*time.Minute+2*time.Second)
	p.wantCount("deleted ConfigMap", 0)
}

func TestAStepThatNeverSucceedsStillFails(t *testing.T) {
	p := play(t, stamping(), webhookDown+`
  - {at: 1m1s, retry: 12s, apply: {apiVersion: v1, kind: Secret, metadata: {name: too-early}}}
  - {at: 3m, retry: {every: 1m}, apply: {apiVersion: v1, kind: Secret, metadata: {name: unwanted}}}
  - {at: 3m, retry: 1m, optional: true, apply: {apiVersion: v1, kind: Secret, metadata: {name: unwanted}}}
  - {at: 9m55s, retry: 1h, apply: {apiVersion: v1, kind: Secret, metadata: {name: slow}}}
`)
	p.wantFailed("timeline[1]", "timeline[2]", "timeline[4]")
	p.wantMetric("stamped", 0)
	mustSay(t, p.Checks[0].Message, "after 4 tries since 1m1s", "no endpoints")
	mustSay(t, p.Checks[1].Message, "nobody wants it")
	mustSay(t, p.Checks[2].Message, "a webhook still had the request")
}

func TestARetryDoesNotUndoALaterStep(t *testing.T) {
	p := play(t, stamping(), webhookDown+`
  - {at: 1m1s, retry: {every: 2m}, apply: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {v: old}}}
  - {at: 1m2s, retry: 5m, apply: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {v: new}}}
`)
	p.wantFailed()
	p.wantAt("created Secret default/s", 2*time.Minute+2*time.Second)
	p.wantCount("updated Secret", 0)
}

func TestAReactionIsTriedAgain(t *testing.T) {
	p := play(t, stamping(), webhookDown+`
  - {at: 1m1s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}
reactions:
  - {when: {kind: ConfigMap, name: w}, retry: 2m, apply: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}"}}}
`)
	p.wantFailed()
	p.wantMetric("stamped", 1)
}

func TestRetryIsRefusedWhereItCannotBeMeant(t *testing.T) {
	for step, says := range map[string]string{
		"retry: 1m, restart: {}":                      "retry is for apply, patch and delete",
		"retry: {every: 0s}, delete: {kind: Secret}":  "must be above zero",
		"retry: {every: 1ns}, delete: {kind: Secret}": "limit of 1000000 tries",
	} {
		refused(t, idle(), "timeline: [{at: 1m, "+step+"}]", true, "test.yaml:5", says)
	}
}
