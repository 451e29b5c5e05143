package sim_test

import (
	"context"
	"strings"
	"testing"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
)

func TestExpressionsSeeTheStorageVersion(t *testing.T) {
	const timeline = "timeline: [{at: 0s, apply: {apiVersion: ctrlsim.dev/v1, kind: Gear, metadata: {name: g}, cogs: 12}}]\n"
	storedAsV1 := strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true").Replace(twoVersions)
	system := idle()
	system.CRDs = fstest.MapFS{"gears.yaml": {Data: []byte(storedAsV1)}}
	play(t, system, timeline+"measures: {cogs: {sum: {kind: Gear, of: self.cogs}}}").wantMetric("cogs", 12)
	refused(t, system, timeline+"measures: {toothed: {count: {kind: Gear, where: has(self.teeth)}}}", true, "teeth")
}

func TestAnExpressionRefusesAnObjectOfAnotherVersion(t *testing.T) {
	const timeline = `
timeline:
  - at: 0s
    apply:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {name: h}
      spec: {maxReplicas: 2, targetCPUUtilizationPercentage: 50, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}
`
	play(t, idle(), timeline+"measures: {all: {count: {kind: HorizontalPodAutoscaler}}}").wantMetric("all", 1)
	for _, reader := range []string{
		"measures: {some: {count: {kind: HorizontalPodAutoscaler, where: has(self.spec.metrics)}}}",
		"measures: {some: {wait: {kind: HorizontalPodAutoscaler, until: has(self.spec.metrics)}}}",
		`reactions: [{when: {kind: HorizontalPodAutoscaler}, apply: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}"}}}]`,
	} {
		refused(t, idle(), timeline+reader, false, "not modelled: test.yaml:", "as autoscaling/v2, but it is stored as autoscaling/v1")
	}
}

func TestEventsAreOneKindUnderTwoNames(t *testing.T) {
	p := play(t, each(func(_ context.Context, w work) error {
		w.mgr.GetEventRecorder("widgets").Eventf(w.widget, nil, corev1.EventTypeNormal, "Seen", "Look", "a note")
		return nil
	}), `
timeline:
  - {at: 0s, fault: {kind: Event, latency: 1s}}
  - {at: 1s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}
measures:
  core: {count: {kind: Event, where: "self.message == 'a note'"}}
  newer: {count: {kind: Event.events.k8s.io}}
  sent: {calls: {kind: Event}}
`)
	p.wantFailed()
	for _, name := range []string{"core", "newer", "sent"} {
		p.wantMetric(name, 1)
	}
}

func TestTheSystemsDefinitionsAreCounted(t *testing.T) {
	system := idle()
	system.CRDs = fstest.MapFS{"gears.yaml": {Data: []byte(twoVersions)}}
	play(t, system, "measures: {all: {count: {kind: CustomResourceDefinition}}}").wantMetric("all", 1)
}

func TestAKindThatIsNeverStoredCannotBeFollowed(t *testing.T) {
	for _, reader := range []string{"measures: {asked: {created: {kind: TokenReview}}}", "reactions: [{when: {kind: Binding}, restart: {}}]"} {
		refused(t, idle(), reader, true, "test.yaml:5", "never stored")
	}
}
