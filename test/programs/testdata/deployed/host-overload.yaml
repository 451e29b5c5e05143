apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: deployed-host-overload
description: host-overload, against the manager as it is deployed.
extends: ../../../../scenarios/reservations/host-overload.yaml
cluster: {replicas: 0}
programs:
  manager:
    package: ./cmd/manager
    dir: ../../../..
    image: ctrlsim-manager:dev
    args: [--aws-static-credentials, --azure-static-credentials]
    env: {AWS_ACCESS_KEY_ID: simulated, AWS_SECRET_ACCESS_KEY: simulated, AZURE_ACCESS_TOKEN: simulated}
timeline:
  - {at: 0s, apply: {kustomize: ../../../../controller/config}}
