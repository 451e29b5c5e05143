apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: least-privilege
description: An account is created and closed by a caller who may take only the given IAM actions.
system: accounts
duration: 10m
params:
  allowed:
    - iam:CreateServiceLinkedRole
    - organizations:CloseAccount
    - organizations:CreateAccount
    - organizations:DescribeCreateAccountStatus
    - organizations:ListAccounts
    - organizations:ListCreateAccountStatus
config: {closeOnDelete: true}
services:
  aws:
    settings: {allowed: "${allowed}"}

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: account-limit, namespace: ctrlsim-system}
        data: {limit: "100"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountPool
        metadata: {name: main, namespace: accounts}
        spec: {size: 1, email: aws@example.com}
  - at: 5m
    delete: {kind: AccountPool, namespace: accounts, name: main}

measures:
  closed: {state: {service: aws, key: closed}}

converged: closed == 1
