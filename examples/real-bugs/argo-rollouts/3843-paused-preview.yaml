apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: paused-preview
description: >-
  A blue-green Rollout that waits for its promotion turns Degraded after a quarter of an hour.
  https://github.com/argoproj/argo-rollouts/issues/3843
extends: install.yaml
duration: 20m

timeline:
  - at: 30s
    apply:
      - {apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {selector: {app: shop}, ports: [{port: 80}]}}
      - apiVersion: argoproj.io/v1alpha1
        kind: Rollout
        metadata: {name: shop}
        spec:
          replicas: 2
          selector: {matchLabels: {app: shop}}
          template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: "shop:1"}]}}
          strategy: {blueGreen: {activeService: shop, autoPromotionEnabled: false}}
  # Nobody promotes the new version.
  - at: 2m
    patch: {kind: Rollout, name: shop, merge: {spec: {template: {spec: {containers: [{name: shop, image: "shop:2"}]}}}}}

measures:
  paused: {count: {kind: Rollout, where: "self.?status.?phase.orValue('') == 'Paused'"}}
  degraded: {count: {kind: Rollout, where: "self.?status.?phase.orValue('') == 'Degraded'"}}
invariants:
  never-degraded: degraded == 0
expect:
  waits: paused == 1

variants:
  - {name: had-it, params: {version: v1.7.2}, fails: [never-degraded]}
