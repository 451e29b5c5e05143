apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: flaky-world
description: For twenty minutes the API server and AWS fail and lose replies at random, with little room under the limit.
system: accounts
duration: 2h
services:
  aws:
    latency: {median: 120ms, p99: 600ms}

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: account-limit, namespace: ctrlsim-system}
        data: {limit: "10"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountPool
        metadata: {name: main, namespace: accounts}
        spec: {size: 7, email: aws@example.com}
  - {at: 1s, fault: {verb: write, error: 500, probability: 0.15, for: 20m}}
  - {at: 1s, fault: {verb: write, lostReply: true, probability: 0.15, for: 20m}}
  - {at: 1s, fault: {verb: write, crash: after, down: 5s, probability: 0.05, for: 20m}, optional: true}
  - {at: 1s, fault: {service: aws, error: 500, probability: 0.2, for: 20m}}
  - {at: 1s, fault: {service: aws, operation: CreateAccount, lostReply: true, probability: 0.5, for: 20m}, optional: true}
  - {at: 3m, fault: {kind: Account, watchLag: 45s, for: 5m}}
  - at: 4m
    repeat: {count: 4, every: 20s}
    apply:
      - {apiVersion: ctrlsim.dev/v1alpha1, kind: AccountClaim, metadata: {name: "claim-${i}", namespace: accounts}, spec: {pool: main}}

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  unclaimed: {count: {kind: Account, where: "self.?status.?state.orValue('') != 'Failed' && !has(self.spec.claim)"}}
  bound: {count: {kind: AccountClaim, where: "self.?status.?account.hasValue()"}}
  accountsOf: {count: {kind: Account, where: has(self.spec.claim), by: self.spec.claim.name}}
  added: {created: {kind: Account}}
  awsAccounts: {state: {service: aws, key: accounts}}
  awsInProgress: {state: {service: aws, key: inProgress}}
  duplicates: {state: {service: aws, key: duplicates}}

converged: ready == 9 && bound == 4
invariants:
  within-limit: awsAccounts + awsInProgress <= 10
  no-duplicate: duplicates == 0
  no-overshoot: unclaimed <= 7
  one-account-a-claim: accountsOf.all(claim, accountsOf[claim] <= 1)
expect:
  paced: minGap('added') >= duration('30s')
