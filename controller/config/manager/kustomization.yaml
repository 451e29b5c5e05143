apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespaces.yaml, deployment.yaml, metrics.yaml]
# The generated name changes with the content, which restarts the pods.
configMapGenerator:
  - name: ctrlsim-manager
    namespace: ctrlsim-system
    files: [config.yaml]
