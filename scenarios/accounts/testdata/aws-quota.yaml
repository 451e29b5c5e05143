apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: aws-quota
description: AWS's own quota is below the configured limit, until it is raised.
system: accounts
duration: 150m
services:
  aws:
    latency: {median: 120ms, p99: 600ms}
    settings: {quota: 3}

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
        spec: {size: 5, email: aws@example.com}
  - at: 1h
    set: {service: aws, settings: {quota: 100}}

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  objects: {count: {kind: Account}}
  limitNamed: {count: {kind: AccountPool, where: "self.?status.?conditions.orValue([]).exists(c, c.reason == 'AccountLimit')"}}

converged: ready == 5 && objects == 5
invariants:
  # Each of the three places is tried once between two polls, not once a gap.
  bounded: objects <= 5 + 3 * 13
expect:
  limit-named: peak('limitNamed') == 1

variants:
  - name: at-once
    services: {aws: {settings: {refuseAtOnce: true}}}
