# An App is changed once, beside another App and a Deployment that is none of the controller's business.
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: rollout
system: flaws
duration: 2m
params: {flawed: false, stamp: Hash, firstStamp: Never}
config: {controller: restart, flawed: "${flawed}"}
timeline:
  - {at: 0s, apply: {file: ../crd.yaml}}
  - at: 30s
    repeat: {count: 2}
    apply:
      apiVersion: flaws.ctrlsim.dev/v1
      kind: App
      metadata: {name: "${['shop', 'blog'][i]}"}
      spec: {level: info, stamp: "${stamp}", firstStamp: "${firstStamp}"}
  - {at: 60s, patch: {kind: App, name: shop, merge: {spec: {level: debug}}}}
  - at: 90s
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: bystander}
      spec:
        selector: {matchLabels: {app: bystander}}
        template: {metadata: {labels: {app: bystander}}, spec: {containers: [{name: app, image: app}]}}
