package sim_test

import "testing"

func TestApplyChangesARunningPodsImage(t *testing.T) {
	p := play(t, idle(), `
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Node, metadata: {name: node}, status: {allocatable: {cpu: "4", memory: 8Gi, pods: "10"}}}}
  - at: 1s
    repeat: {count: 2, every: 5m}
    apply: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: "web:v${i}"}]}}
measures:
  made: {created: {kind: Pod}}
  new: {count: {kind: Pod, where: "self.spec.containers[0].image == 'web:v1' && has(self.spec.containers[0].volumeMounts)"}}
  running: {count: {kind: Pod, where: "self.status.?containerStatuses.orValue([]).exists(c, c.image.endsWith('web:v1') && c.ready && c.restartCount == 1)"}}
`)
	p.wantFailed()
	p.wantMetric("made", 1)
	p.wantMetric("new", 1)
	p.wantMetric("running", 1)
}

func TestApplyKeepsTheItemsThatOthersAddedToAList(t *testing.T) {
	p := play(t, idle(), `
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: s, finalizers: [a.dev/first, a.dev/kept]}}}
  - {at: 1m, patch: {kind: Secret, name: s, merge: {metadata: {finalizers: [a.dev/first, a.dev/kept, b.dev/theirs]}}}}
  - {at: 2m, apply: {apiVersion: v1, kind: Secret, metadata: {name: s, finalizers: [a.dev/kept]}}}
measures:
  merged: {count: {kind: Secret, where: "self.metadata.finalizers == ['a.dev/kept', 'b.dev/theirs']"}}
`)
	p.wantMetric("merged", 1)
}
