apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: lagging-watch
description: >-
  An Experiment ends in an error, and its Rollout aborts, when the watch of ReplicaSets lags.
  https://github.com/argoproj/argo-rollouts/issues/4842
extends: experiment.yaml

timeline:
  - at: 2m
    fault: {kind: ReplicaSet, watchLag: 2s, for: 30s}

variants:
  - {name: had-it, params: {version: v1.9.0}, fails: [converged, never-aborted]}
