apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: leader-failover
description: Two replicas fill a pool as deployed. The leader dies in the midst of a CreateAccount, and the next one is shut down.
system: accounts
duration: 10m
config: {leaderElection: {enabled: true}}
cluster: {replicas: 2}
services:
  aws:
    latency: {median: 120ms, p99: 600ms}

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
        spec: {size: 6, email: aws@example.com}
  - at: 20s
    fault: {service: aws, operation: CreateAccount, crash: after, down: 1m, times: 1}
  - at: 2m
    restart: {graceful: true, down: 1m}

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  added: {created: {kind: Account}}
  takeovers:
    changed:
      kind: Lease
      where: "!(self.spec.?holderIdentity.orValue('') in ['', old.spec.?holderIdentity.orValue('')])"
  duplicates: {state: {service: aws, key: duplicates}}
  orphans: {state: {service: aws, key: orphans}}
show: [takeovers]

converged: ready == 6
invariants:
  no-duplicate: duplicates == 0 && added <= 6
expect:
  waits-out-the-lease: at('takeovers', duration('40s')) == 0 && at('takeovers', duration('1m')) == 1
  hands-over-at-shutdown: at('takeovers', duration('2m6s')) == 2
  paced: minGap('added') >= duration('30s')
  no-orphan: orphans == 0
