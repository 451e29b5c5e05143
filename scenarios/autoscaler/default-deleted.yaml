apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: default-deleted
description: The default instance's operands drift; then the admin deletes it, and the operator restarts.
system: autoscaler
duration: 15m
cluster: {rbac: {enforceOwnerReferences: true}}

timeline:
  - at: 3m
    patch:
      kind: Deployment
      namespace: ctrlsim-system
      name: autoscaler-default-updater
      merge: {metadata: {ownerReferences: null}, spec: {replicas: 0}}
  - at: 3m
    patch:
      kind: Service
      namespace: ctrlsim-system
      name: autoscaler-default-admission
      merge: {metadata: {ownerReferences: null}, spec: {ports: [{name: http, port: 80}]}}
  - at: 3m
    patch:
      kind: ConfigMap
      namespace: ctrlsim-system
      name: autoscaler-default-config
      merge: {metadata: {ownerReferences: null}, data: {safetyMarginPercent: "90"}}
  - at: 3m
    delete: {kind: Deployment, namespace: ctrlsim-system, name: autoscaler-default-recommender}
  - at: 8m
    delete: {kind: Autoscaler, namespace: ctrlsim-system, name: default}
  - at: 10m
    restart: {down: 10s}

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
show: [creations]

converged: creations > 0 && instances + deployments + services + configMaps == 0
invariants:
  created-once: creations <= 1
expect:
  repairs-drift: >-
    at('deployments', duration('7m')) == 3 && at('services', duration('7m')) == 1 && at('configMaps', duration('7m')) == 1

variants:
  - name: no-annotation
    config: {design: no-annotation}
    fails: [created-once, converged]
