apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: late-members
description: >-
  A group of pods that never gets ready keeps its quota, if its first pod was ready before the others came.
  https://github.com/kubernetes-sigs/kueue/pull/11686
extends: install.yaml
duration: 8m

timeline:
  - at: 0s
    patch:
      kind: ConfigMap
      namespace: kueue-system
      name: kueue-manager-config
      merge:
        data:
          controller_manager_config.yaml: |
            apiVersion: config.kueue.x-k8s.io/v1beta2
            kind: Configuration
            integrations: {frameworks: [batch/job, pod]}
            waitForPodsReady: {timeout: 2m}
  - at: 2m20s
    retry: 10m
    apply:
      apiVersion: v1
      kind: Pod
      metadata:
        name: leader
        labels: &labels {kueue.x-k8s.io/queue-name: jobs, kueue.x-k8s.io/pod-group-name: team}
        annotations: &annotations {kueue.x-k8s.io/pod-group-total-count: "2", kueue.x-k8s.io/pod-group-fast-admission: "true"}
      spec: {containers: [{name: leader, image: leader, resources: {requests: {cpu: "1"}}}]}
  # The other member comes once the leader is ready, and no node can take it.
  - at: 2m40s
    retry: 10m
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: worker, labels: *labels, annotations: *annotations}
      spec:
        nodeSelector: {example.com/accelerator: none-such}
        containers: [{name: worker, image: worker, resources: {requests: {cpu: "1"}}}]

measures:
  ready: {count: {kind: Pod, namespace: default, where: "self.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')"}}
  timedOut:
    changed:
      kind: Workload
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Evicted' && c.status == 'True' && c.reason == 'PodsReadyTimeout')
expect:
  half-ready: peak(ready) == 1
  times-out: timedOut > 0

variants:
  - {name: had-it, params: {version: v0.17.0}, fails: [times-out]}
