apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: lost-reply
description: >-
  The reply to the creation of an Experiment's ReplicaSet is lost. v1.10.0 does not try
  again, so the Experiment ends in an error and the Rollout aborts. explore found this.
extends: experiment.yaml

timeline:
  # The first ReplicaSet is the canary's.
  - at: 2m
    fault: {verb: create, kind: ReplicaSet, lostReply: true, skip: 1, times: 1}

variants:
  - {name: default, fails: [converged, never-aborted]}
