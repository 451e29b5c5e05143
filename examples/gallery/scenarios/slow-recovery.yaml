apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: slow-recovery
description: The DNS provider comes back after 22 minutes.
system: gallery
duration: 1h
config: {case: slow-recovery}
params: {outage: 22m}
services:
  dns: {}

timeline:
  - at: 0s
    fault: {service: dns, error: 503, for: "${outage}"}
  - at: 0s
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w}}

measures:
  ready: {count: {kind: Widget, where: "self.?status.?ready.orValue(false)"}}
  attempts: {calls: {service: dns}}
show: [attempts]
converged: {when: ready == 1, recoveryFrom: "${outage}"}
expect:
  recovers-soon: recovery < duration('2m')
variants:
  - {name: flawed, config: {flawed: true}, fails: [recovers-soon]}
