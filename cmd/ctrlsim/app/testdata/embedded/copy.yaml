apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: copy
description: Each ConfigMap gets its Secret.
system: copier
duration: 10m
params: {maps: 2, grace: 2m}
config: {grace: "${grace}", workers: 4}
timeline:
  - at: 0s
    apply: {file: objects/first.yaml}
  - at: 10s
    repeat: {count: "${maps - 1}"}
    apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: "map-${i}", namespace: default}}
measures:
  secrets: {count: {kind: Secret, namespace: default}}
  done: {count: {kind: ConfigMap, namespace: default, selector: {done: "yes"}}}
  evictions: {created: {kind: Secret, namespace: default}}
show: [secrets, writes]
converged: secrets == maps
invariants:
  secret-first: done <= secrets
variants:
  - name: mark-first
    config: {flaw: mark-first}
    fails: [secret-first]
