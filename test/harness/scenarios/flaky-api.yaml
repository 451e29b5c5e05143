apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: flaky-api
description: Widgets arrive while the API server refuses half of all writes.
system: widgets
duration: 1h
params: {widgets: 20, outage: 5m}

timeline:
  - at: 0s
    repeat: {count: "${widgets}", every: 2s}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "widget-${i}"}}
  - at: 10s
    fault: {verb: write, kind: ConfigMap, error: 500, probability: 0.5, for: "${outage}"}

measures:
  done: {count: {kind: ConfigMap, where: has(self.data)}}
converged: done == widgets
variants:
  - {name: crowd, params: {widgets: 100}}
