apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: upgrade
extends: pods.yaml
programs:
  next: {dir: ../operator, image: "example.com/operator:v2", ldflags: -X main.version=v2}
timeline:
  - {at: 2m, patch: {kind: Deployment, namespace: ops, name: operator, merge: {spec: {replicas: 2}}}}
  - at: 5m
    patch:
      kind: Deployment
      namespace: ops
      name: operator
      merge:
        spec:
          template:
            spec:
              containers:
                - {name: manager, image: "example.com/operator:v2", args: [--leader-elect], readinessProbe: {httpGet: {path: /readyz, port: 8081}}}
measures:
  upgraded: {count: {kind: Secret, selector: version=v2}}
expect:
  taken-over: upgraded == 1 && ready == 2
  not-before: at('upgraded', duration('5m')) == 0
