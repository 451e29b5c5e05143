apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Plain rule files, which need no operator's CRD to be applied.
configMapGenerator:
  - name: ctrlsim-alerts
    namespace: ctrlsim-system
    files: [manager.rules.yaml, reservations.rules.yaml]
    options: {disableNameSuffixHash: true}
