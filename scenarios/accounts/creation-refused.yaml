apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: creation-refused
description: AWS refuses every new account for 40 minutes. The cause must show at once, and the controller must not keep asking.
system: accounts
duration: 1h
params:
  cause: MASTER_ACCOUNT_PAYMENT_INSTRUMENT_REQUIRED
services:
  aws:
    latency: {median: 120ms, p99: 600ms}
    settings: {violation: "${cause}"}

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
        spec: {size: 3, email: aws@example.com}
  - at: 40m
    set:
      service: aws
      settings:
        violation: ""
        allowed:
          - iam:CreateServiceLinkedRole
          - organizations:CreateAccount
          - organizations:DescribeCreateAccountStatus
          - organizations:ListAccounts
          - organizations:ListCreateAccountStatus

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  added: {created: {kind: Account}}
  unexplained:
    count: {kind: Account, where: "self.?status.?state.orValue('') == 'Failed' && !self.status.conditions.exists(c, c.message.contains(cause))"}
  poolSaysWhy:
    count: {kind: AccountPool, where: "self.?status.?conditions.orValue([]).exists(c, c.reason == 'AWSRefused' && c.message.contains(cause))"}
  asked: {calls: {service: aws, operation: CreateAccount}}
show: [added, asked]

converged: ready == 3
invariants:
  failures-name-the-cause: unexplained == 0
  # Three places, one refusal in each poll, and each place may time out once.
  bounded: added <= 3 + 9 + 3
expect:
  cause-shown: at('poolSaysWhy', duration('1m')) == 1 && poolSaysWhy == 0
  asks-once-a-poll: at('asked', duration('40m')) <= 9

variants:
  - name: access-denied
    params: {cause: "iam:CreateServiceLinkedRole"}
    services:
      aws:
        settings:
          violation: ""
          allowed: ["organizations:CreateAccount", "organizations:ListAccounts", "organizations:ListCreateAccountStatus"]
  - name: nothing-allowed
    params: {cause: AccessDeniedException}
    services:
      aws:
        settings: {violation: "", allowed: []}
