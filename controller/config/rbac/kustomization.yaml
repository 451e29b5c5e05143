apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# A system that is switched off needs neither its role nor its binding.
resources:
  - manager/service_account.yaml
  - manager/leader_election.yaml
  - accounts/role.yaml
  - accounts/binding.yaml
  - autoscaler/role.yaml
  - autoscaler/binding.yaml
  - health/role.yaml
  - health/binding.yaml
  - reservations/role.yaml
  - reservations/binding.yaml
  - validation/role.yaml
  - validation/binding.yaml
