apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: outage
description: The DNS provider is down when a widget arrives.
system: widgets
duration: 2h
params: {outage: 10m}
timeline:
  - at: 0s
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}
  - at: 0s
    fault: {service: dns, error: 503, for: "${outage}"}
measures:
  ready: {count: {kind: ConfigMap, where: "has(self.data) && 'record' in self.data"}}
converged: ready == 1
