apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: status-defeats-backoff
description: The DNS provider is down for the whole run.
system: gallery
duration: 10m
config: {case: status-defeats-backoff}
services:
  dns: {latency: 500ms}

timeline:
  - at: 0s
    fault: {service: dns, error: 503}
  - at: 0s
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w}}

measures:
  attempts: {calls: {service: dns}}
show: [attempts]
expect:
  backs-off: attempts <= 20
findings: {backoff-bypassed: fail}
variants:
  - {name: flawed, config: {flawed: true}, fails: [backs-off, backoff-bypassed]}
