apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: switched-off
description: Switching an actor off switches its counterpart off.
duration: 1m
cluster: {controlPlane: real, actors: {scheduler: false, jobs: false}}
timeline:
  - at: 0s
    apply:
      - {apiVersion: batch/v1, kind: Job, metadata: {name: task}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: task}]}}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}}
measures:
  pods: {count: {kind: Pod}}
  placed: {count: {kind: Pod, where: has(self.spec.nodeName)}}
expect:
  only-the-deployment-has-a-pod: pods == 1 && placed == 0
