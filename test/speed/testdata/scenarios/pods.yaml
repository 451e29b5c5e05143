apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: pods
description: One Deployment fills a node with each ten of its pods.
system: widgets
duration: 2h
params:
  pods: 100

timeline:
  - at: 0s
    repeat: {count: "${(pods + 9) / 10}"}
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: "node-${i}"}
      status:
        allocatable: {cpu: "10", memory: 64Gi, pods: "110"}
        conditions: [{type: Ready, status: "True"}]
  - at: 0s
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: "${pods}"
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: main, image: web:1, resources: {requests: {cpu: "1"}}}]

measures:
  running: {count: {kind: Pod, where: "self.status.phase == 'Running'"}}
converged: running == pods
