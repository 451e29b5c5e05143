apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: restart-during-update
description: >-
  A restart during a canary update takes down more pods than maxUnavailable allows.
  https://github.com/argoproj/argo-rollouts/pull/4221
extends: install.yaml
duration: 6m
params: {replicas: 4, maxUnavailable: 1, restartAt: "2026-01-01T00:03:01Z"}

timeline:
  - at: 30s
    apply:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {name: shop}
      spec:
        replicas: ${replicas}
        selector: {matchLabels: {app: shop}}
        template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: "shop:2"}]}}
        strategy:
          canary:
            maxUnavailable: ${maxUnavailable}
            maxSurge: 0
            steps: [{setWeight: 50}, {pause: {duration: 2m}}]
  - at: 2m
    patch: {kind: Rollout, name: shop, merge: {spec: {template: {spec: {containers: [{name: shop, image: "shop:3"}]}}}}}
  # Half of the pods have the second version when the third comes, and a restart follows. It goes
  # by the pods' names, which follow from the images, and here begins with the oldest version.
  - at: 3m
    patch:
      kind: Rollout
      name: shop
      merge: {spec: {restartAt: "${restartAt}", template: {spec: {containers: [{name: shop, image: "shop:4"}]}}}}

measures:
  serving:
    count:
      kind: Pod
      selector: app=shop
      where: &ready >-
        !has(self.metadata.deletionTimestamp) &&
        self.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
      by: self.spec.containers[0].image
  available: {count: {kind: Pod, selector: app=shop, where: *ready}}
converged: serving[?'shop:4'].orValue(0) == replicas
invariants:
  stays-available: now < duration('2m') || available >= replicas - maxUnavailable

variants:
  - {name: had-it, params: {version: v1.7.2}, fails: [stays-available]}
  - name: at-once
    description: >-
      The mended release still goes one pod too far if the restart is due with the update. After its
      eviction it reconciles again before the ReplicaSet's status shows the loss, and scales down.
    params: {restartAt: "2026-01-01T00:03:00Z"}
    fails: [stays-available]
