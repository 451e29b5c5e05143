apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: slow-start
description: The operator's cache takes 90 seconds to sync at its first start.
system: autoscaler
duration: 10m
params: {sync: 90s}

timeline:
  - at: 0s
    fault: {verb: [list, watch], kind: Namespace, latency: "${sync}", times: 1}

measures:
  creations: {created: {kind: Autoscaler}}
  instances: {count: {kind: Autoscaler}}
  deployments:
    count: {kind: Deployment, where: "has(self.metadata.ownerReferences) && self.spec.replicas == 1"}
  services:
    count:
      kind: Service
      namespace: ctrlsim-system
      where: has(self.metadata.ownerReferences) && self.spec.ports[0].port == 443
  configMaps:
    count: {kind: ConfigMap, where: "has(self.metadata.ownerReferences) && self.data.safetyMarginPercent == '15'"}
  forbidden: {calls: {status: 403}}
show: [creations, forbidden]

converged: instances == 1 && deployments == 3 && services == 1 && configMaps == 1
invariants:
  created-once: creations <= 1
expect:
  rbac-is-enough: forbidden == 0

variants:
  - name: poll-60
    config: {design: poll-60}
    fails: [converged]
  - name: no-watch-rbac
    cluster:
      rbac: {deny: [{kind: Namespace, verbs: [watch]}]}
    fails: [rbac-is-enough]
