apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: churn
description: The same twenty widgets change again and again, within the same ten minutes.
system: widgets
duration: 11m
params:
  changes: 1000

timeline:
  - at: 0s
    repeat: {count: 20}
    apply:
      apiVersion: speed.ctrlsim.dev/v1
      kind: Widget
      metadata: {name: "w-${i}"}
      spec: {size: 0}
  - at: 10s
    repeat: {count: "${changes}", every: "${600000 / changes}ms"}
    patch:
      kind: Widget
      name: "w-${i % 20}"
      merge: {spec: {size: "${i + 1}"}}

measures:
  current: {count: {kind: Widget, where: "self.?status.?observedGeneration.orValue(0) == self.metadata.generation"}}
converged: current == 20
