apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: over-quota
description: >-
  The write that admits the routine Job lands only after that Job has been preempted, and
  admits it again. Both Jobs then run, on twice the queue's quota. explore found this in v0.17.0,
  and v0.17.8 has it too.
extends: preemption.yaml
duration: 10m

timeline:
  - at: 2m15s
    fault: {verb: patch, kind: Workload, subresource: status, latency: 5s, times: 1}

measures:
  used: {sum: {kind: Pod, namespace: default, where: "self.status.phase == 'Running'", of: "self.spec.containers[0].resources.requests.cpu"}}
show: [used]
expect:
  within-quota: used <= 2

variants:
  - {name: default, fails: [converged, within-quota]}
