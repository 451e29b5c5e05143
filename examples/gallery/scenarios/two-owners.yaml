apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: two-owners
description: An autoscaler wants at least five replicas of a Deployment that the controller made with two.
system: gallery
duration: 5m5s
config: {case: two-owners}

timeline:
  - at: 0s
    apply:
      - {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w}, spec: {replicas: 2}}
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: w}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: w}
          minReplicas: 5
          maxReplicas: 10

measures:
  replicas: {sum: {kind: Deployment, of: self.spec.replicas}}
  rescales: {changed: {kind: Deployment, where: old.spec.replicas != self.spec.replicas}}
show: [rescales]
converged: replicas == 5
findings: {fight: fail}
variants:
  - {name: flawed, config: {flawed: true}, fails: [converged, fight]}
