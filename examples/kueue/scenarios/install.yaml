apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: install
description: Kueue is installed from its own manifests, makes its own certificate, and becomes ready.
duration: 5m
programs:
  kueue:
    package: sigs.k8s.io/kueue/cmd/kueue
    image: us-central1-docker.pkg.dev/k8s-staging-images/kueue/kueue
timeline:
  - {at: 0s, apply: {module: sigs.k8s.io/kueue, kustomize: config/default}}
  # This passes Kueue's webhooks.
  - {at: 3m, apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: standard}}}
measures:
  ready: {sum: {kind: Deployment, namespace: kueue-system, of: "self.status.?readyReplicas.orValue(0)"}}
  flavors: {count: {kind: ResourceFlavor, where: "size(self.metadata.?finalizers.orValue([])) > 0"}}
converged: ready == 1 && flavors == 1
