apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: experiment
description: An update runs an Experiment for a minute, and then goes on.
extends: install.yaml
duration: 5m
params: {version: v1.10.0}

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
        strategy:
          canary:
            steps:
              - experiment: {duration: 1m, templates: [{name: trial, specRef: canary}]}
  - at: 2m
    patch: {kind: Rollout, name: shop, merge: {spec: {template: {spec: {containers: [{name: shop, image: "shop:2"}]}}}}}

measures:
  aborted: {count: {kind: Rollout, where: "self.?status.?abort.orValue(false)"}}
  updated:
    count:
      kind: Pod
      selector: app=shop
      where: self.spec.containers[0].image == 'shop:2' && self.status.phase == 'Running'
  passed: {count: {kind: Experiment, where: "self.?status.?phase.orValue('') == 'Successful'"}}
converged: passed == 1 && updated == 2
invariants:
  never-aborted: aborted == 0
