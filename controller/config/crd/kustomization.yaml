apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ctrlsim.dev_accountclaims.yaml
  - ctrlsim.dev_accountpools.yaml
  - ctrlsim.dev_accounts.yaml
  - ctrlsim.dev_autoscalers.yaml
  - ctrlsim.dev_hostedclusters.yaml
  - ctrlsim.dev_hypervisors.yaml
  - ctrlsim.dev_nodepools.yaml
  - ctrlsim.dev_operatorstatuses.yaml
  - ctrlsim.dev_reservations.yaml
