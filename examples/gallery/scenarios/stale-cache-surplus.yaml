apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: stale-cache-surplus
description: A widget wants three children, and watch events take half a second.
system: gallery
duration: 10m
config: {case: stale-cache-surplus}
params: {replicas: 3}
cluster: {watchLag: 500ms}

timeline:
  - at: 10s
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w}, spec: {replicas: "${replicas}"}}

measures:
  children: {count: {kind: ConfigMap, selector: widget=w}}
  made: {created: {kind: ConfigMap, selector: widget=w}}
show: [made]
converged: children == replicas
invariants:
  no-surplus: children <= replicas
variants:
  - {name: flawed, config: {flawed: true}, fails: [no-surplus]}
