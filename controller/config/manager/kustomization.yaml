apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespaces.yaml, deployment.yaml, metrics.yaml, policy.yaml]
# The generated name changes with the content, which restarts the pods.
# It must differ from the Lease's, or kustomize rewrites that in the Role too.
configMapGenerator:
  - name: ctrlsim-config
    namespace: ctrlsim-system
    files: [config.yaml]
