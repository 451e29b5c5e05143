apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: deployed-account-limit-stall
description: account-limit-stall, against the manager as it is deployed.
extends: ../../../../scenarios/accounts/account-limit-stall.yaml
cluster: {replicas: 0}
programs:
  manager:
    package: ./cmd/manager
    dir: ../../../..
    image: ctrlsim-manager:dev
    args: [--aws-static-credentials, --azure-static-credentials]
    env: {AWS_ACCESS_KEY_ID: simulated, AWS_SECRET_ACCESS_KEY: simulated, AZURE_ACCESS_TOKEN: simulated}
services:
  aws: {hosts: organizations.us-east-1.amazonaws.com}
timeline:
  - {at: 0s, apply: {kustomize: ../../../../controller/config}}
