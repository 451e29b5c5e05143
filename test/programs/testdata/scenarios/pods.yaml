apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: installed
description: The base of the scenarios in which the operator is a pod.
duration: 20m
programs:
  operator: {dir: ../operator, image: "example.com/operator:v1"}
timeline:
  - {at: 0s, apply: {file: ../install.yaml}}
  - {at: 1m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
measures:
  secrets: {count: {kind: Secret, namespace: default}}
  ready: {sum: {kind: Deployment, name: operator, of: "self.status.?readyReplicas.orValue(0)"}}
converged: secrets == 1 && ready >= 1
variants:
  - name: no-rule
    cluster: {rbac: {deny: [{kind: Secret, verbs: [create]}]}}
    fails: [converged, forbidden]
  - name: wrong-image
    programs: {operator: {image: example.com/opreator}}
    fails: [converged, manager-runs]
