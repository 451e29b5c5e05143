apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: busy
description: Each widget needs a child and a status, and nothing waits for a timer.
system: widgets
duration: 30m
params:
  objects: 2000

timeline:
  - at: 0s
    repeat: {count: "${objects}"}
    apply:
      apiVersion: speed.ctrlsim.dev/v1
      kind: Widget
      metadata: {name: "w-${i}"}
      spec: {size: "${i}"}

measures:
  ready: {count: {kind: Widget, where: has(self.status)}}
converged: ready == objects
