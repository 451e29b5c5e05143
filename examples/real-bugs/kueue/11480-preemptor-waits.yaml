apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: preemptor-waits
description: >-
  An urgent Job waits for ever, if the write that admitted the Job before it is slow.
  https://github.com/kubernetes-sigs/kueue/issues/11480
extends: preemption.yaml

timeline:
  # explore finds this by itself, with --no-scripted-faults.
  - at: 2m15s
    fault: {verb: patch, kind: Workload, subresource: status, overtaken: 10s, times: 1}

variants:
  - {name: had-it, params: {version: v0.17.0}, fails: [converged]}
