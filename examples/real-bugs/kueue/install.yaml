apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: kueue-install
description: Kueue is installed from its own manifests, and is given one queue with two CPUs.
duration: 3m
params: {version: v0.17.8}
programs:
  kueue:
    package: sigs.k8s.io/kueue/cmd/kueue
    dir: ${version}
    image: us-central1-docker.pkg.dev/k8s-staging-images/kueue/kueue
timeline:
  - {at: 0s, apply: {module: sigs.k8s.io/kueue, program: kueue, kustomize: config/default}}
  - at: 2m10s
    retry: 10m
    apply:
      - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: standard}}
      - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: jobs}, spec: {clusterQueue: shared}}
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: shared}
        spec:
          namespaceSelector: {}
          preemption: {withinClusterQueue: LowerPriority}
          resourceGroups:
            - coveredResources: [cpu]
              flavors: [{name: standard, resources: [{name: cpu, nominalQuota: 2}]}]
measures:
  queues: {count: {kind: LocalQueue, where: "self.?status.?conditions.orValue([]).exists(c, c.type == 'Active' && c.status == 'True')"}}
converged: queues == 1
