apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: pause-when-done
description: >-
  Pausing a Rollout that has finished makes the controller rewrite its status without end.
  https://github.com/argoproj/argo-rollouts/pull/4134
extends: install.yaml
duration: 1m5s

timeline:
  - at: 30s
    apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {name: shop}
      spec:
        replicas: 2
        selector: {matchLabels: {app: shop}}
        template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: "shop:1"}]}}
        strategy: {canary: {}}
  - at: 1m
    patch: {kind: Rollout, name: shop, merge: {spec: {paused: true}}}

measures:
  paused: {count: {kind: Rollout, where: "self.?status.?phase.orValue('') == 'Paused'"}}
  rewrites: {changed: {kind: Rollout}}
show: [rewrites]
expect:
  waits: paused == 1
  comes-to-rest: rewrites == at(rewrites, duration('1m2s'))

variants:
  - {name: had-it, params: {version: v1.7.2}, fails: [comes-to-rest, hot-loop]}
