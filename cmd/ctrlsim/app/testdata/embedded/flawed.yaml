apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: flawed
system: copier
duration: 1m
params: {flaw: none, code: 0, path: none}
config: {flaw: "${flaw}", code: "${code}", path: "${path}", workers: 2}
timeline:
  - at: 0s
    apply: {file: objects/first.yaml}
  - at: 0s
    apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: default}}
measures:
  secrets: {count: {kind: Secret, namespace: default}}
converged: secrets == 2
