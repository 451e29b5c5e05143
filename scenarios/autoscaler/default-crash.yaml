apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: default-crash
description: The operator dies just after it creates the default instance, and the admin deletes that meanwhile.
system: autoscaler
duration: 10m

timeline:
  - at: 0s
    fault: {verb: create, kind: Autoscaler, crash: after, down: 1m, times: 1}
  - when: instances == 1
    delete: {kind: Autoscaler, namespace: ctrlsim-system, name: default}
  - at: 5m
    restart: {down: 10s}

measures:
  creations: {created: {kind: Autoscaler}}
  instances: {count: {kind: Autoscaler}}
show: [creations]

converged: creations > 0 && instances == 0
invariants:
  created-once: creations <= 1

variants:
  - name: no-annotation
    config: {design: no-annotation}
    fails: [created-once, converged]
