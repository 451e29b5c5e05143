apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: argo-rollouts-install
description: Argo Rollouts is installed from its own manifests, and becomes ready.
duration: 1m
params: {version: v1.8.5}
programs:
  rollouts:
    package: github.com/argoproj/argo-rollouts/cmd/rollouts-controller
    dir: ${version}
    image: quay.io/argoproj/argo-rollouts
timeline:
  - at: 0s
    apply: {module: github.com/argoproj/argo-rollouts, program: rollouts, file: manifests/install.yaml, namespace: argo-rollouts}
measures:
  controllers: {sum: {kind: Deployment, namespace: argo-rollouts, of: "self.status.?readyReplicas.orValue(0)"}}
converged: controllers == 1
