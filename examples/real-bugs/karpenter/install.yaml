apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: karpenter-install
description: Karpenter is installed from its own chart, with its provider that makes Nodes without machines.
duration: 1m
params: {version: v1.10.0}
programs:
  karpenter:
    package: sigs.k8s.io/karpenter/kwok
    dir: ${version}
    image: karpenter
timeline:
  - at: 0s
    apply:
      # Karpenter does not run on the nodes that it makes.
      - {apiVersion: v1, kind: Node, metadata: {name: system, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: system}}, spec: {taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}}
      - {module: sigs.k8s.io/karpenter, program: karpenter, file: kwok/apis/crds/karpenter.kwok.sh_kwoknodeclasses.yaml}
      - module: sigs.k8s.io/karpenter
        program: karpenter
        helm:
          chart: kwok/charts
          namespace: kube-system
          values:
            controller: {image: {repository: karpenter}, resources: {requests: {cpu: 1}}}
            settings: {featureGates: {staticCapacity: true}}
      - {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: standard}, spec: {}}
measures:
  controllers: {sum: {kind: Deployment, namespace: kube-system, of: "self.status.?readyReplicas.orValue(0)"}}
converged: controllers == 1
