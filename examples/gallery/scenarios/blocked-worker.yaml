apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: blocked-worker
description: One widget needs something that takes five minutes, and ten others arrive behind it.
system: gallery
duration: 10m
config: {case: blocked-worker}
params: {poll: 5m}

timeline:
  - at: 0s
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: slow}, spec: {needs: schema}}
  - at: 1s
    repeat: {count: 10}
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: "quick-${i}"}}
  - at: ${poll}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: schema}}

measures:
  ready: {count: {kind: Widget, where: "self.?status.?ready.orValue(false)"}}
  othersWait: {wait: {kind: Widget, where: "!self.?spec.?needs.hasValue()", until: "self.?status.?ready.orValue(false)"}}
show: [othersWait]
converged: ready == 11
expect:
  others-go-ahead: othersWait < duration('10s')
findings: {starved-queue: fail}
variants:
  - {name: flawed, config: {flawed: true}, fails: [others-go-ahead, starved-queue]}
