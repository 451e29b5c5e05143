apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: burst-creation
description: An empty pool fills, and must not ask AWS for all its accounts at once.
system: accounts
duration: 1h
params: {poolSize: 20, creationTime: 90s}
services:
  aws:
    latency: {median: 120ms, p99: 600ms}
    settings: {creationTime: "${creationTime}"}

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: account-limit, namespace: ctrlsim-system}
        data: {limit: "1000"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountPool
        metadata: {name: main, namespace: accounts}
        spec: {size: "${poolSize}", email: aws@example.com}

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  added: {created: {kind: Account}}
  # 429 is the rate limit, and 400 a sixth creation in progress.
  refused: {calls: {service: aws, operation: CreateAccount, status: [400, 429]}}
  awsCreated: {state: {service: aws, key: created}}
show: [ready, refused]

converged: ready == poolSize
invariants:
  no-surplus: added <= poolSize && awsCreated <= poolSize
expect:
  paced: added < 2 || minGap('added') >= duration('30s')
  never-refused: refused == 0

variants:
  - name: no-gap
    config: {design: no-gap, creationGap: 0s, creationMargin: 0s}
    fails: [paced, never-refused]
  - name: requeue-only
    config: {design: requeue-only}
    fails: [paced, never-refused]
