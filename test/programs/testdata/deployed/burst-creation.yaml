apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: deployed-burst-creation
description: burst-creation, with a rolling upgrade of the manager while the pool fills.
extends: ../../../../scenarios/accounts/burst-creation.yaml
cluster: {replicas: 0}
programs:
  manager: &manager
    package: ./cmd/manager
    dir: ../../../..
    image: ctrlsim-manager:dev
    args: [--aws-static-credentials, --azure-static-credentials]
    env: {AWS_ACCESS_KEY_ID: simulated, AWS_SECRET_ACCESS_KEY: simulated, AZURE_ACCESS_TOKEN: simulated}
  upgraded: {<<: *manager, image: "ctrlsim-manager:next"}
services:
  aws: {hosts: organizations.us-east-1.amazonaws.com}
timeline:
  - {at: 0s, apply: {kustomize: ../../../../controller/config}}
  - {at: 4m, apply: {kustomize: upgraded}}
measures:
  byOld: {calls: {program: manager, service: aws, operation: CreateAccount}}
  byNew: {calls: {program: upgraded, service: aws, operation: CreateAccount}}
expect:
  handed-over: byOld > 0 && byNew > 0 && byOld + byNew == poolSize
