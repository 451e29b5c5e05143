apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: outside
description: A program outside the cluster, right and with each flaw that a finding names.
duration: 10m
params: {flaw: none}
programs:
  operator: {dir: ../operator, args: ["--flaw=${flaw}"]}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {at: 10s, restart: {down: 1s}, optional: true}
measures:
  secrets: {count: {kind: Secret}}
converged: secrets == 1
variants:
  - name: default
    expect: {seen: reconciles >= 2 && errors == 0 && writes == 1}
  - {name: memory, description: A restart loses package-level state., params: {flaw: memory}, fails: converged}
  - {name: panic, params: {flaw: panic}, fails: [converged, panic]}
  - {name: error, params: {flaw: error}, fails: [converged, failing]}
  - {name: block, params: {flaw: block}, fails: [converged, blocked]}
  - {name: start, params: {flaw: start}, fails: [converged, manager-runs]}
  - {name: idle, params: {flaw: idle}, fails: [converged, manager-runs]}
---
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: hot
duration: 1s
programs:
  operator: {dir: ../operator, args: [--flaw=hot]}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
variants: [{name: default, fails: hot-loop}]
