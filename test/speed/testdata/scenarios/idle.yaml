apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: idle
description: One widget, and then nothing but the cache's resyncs.
system: widgets
duration: "${length}"
params:
  length: 720h

timeline:
  - at: 0s
    apply:
      apiVersion: speed.ctrlsim.dev/v1
      kind: Widget
      metadata: {name: w}
      spec: {size: 1}

measures:
  ready: {count: {kind: Widget, where: has(self.status)}}
converged: ready == 1
