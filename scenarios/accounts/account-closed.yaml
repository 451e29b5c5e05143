apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: account-closed
description: Three of a pool's accounts are closed or suspended behind the controller's back, one just before a claim comes.
system: accounts
duration: 40m
params: {state: CLOSED}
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
        spec: {size: 3, email: aws@example.com}
  # The model numbers its accounts in order, after the management account. This is the oldest.
  - when: now >= duration('10m') && awsCreated >= 3
    set: {service: aws, settings: {states: {"100000000002": "${state}"}}}
  - at: 10m1s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountClaim
        metadata: {name: team, namespace: accounts}
        spec: {pool: main}
  # The claim's account, and one that nobody asks for.
  - when: now >= duration('20m') && awsCreated >= 3
    set: {service: aws, settings: {states: {"100000000003": "${state}", "100000000004": "${state}"}}}

measures:
  available: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready' && !has(self.spec.claim)"}}
  retired: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Failed' && has(self.status.accountID)"}}
  givenClosed: {count: {kind: AccountClaim, where: "self.?status.?accountID.orValue('') == '100000000002'"}}
  bound: {count: {kind: AccountClaim, where: "self.?status.?conditions.orValue([]).exists(c, c.status == 'True')"}}
  awsCreated: {state: {service: aws, key: created}}
show: [available, retired]

converged: available == 3 && retired == 3
invariants:
  no-closed-account-claimed: givenClosed == 0
expect:
  noticed-in-a-poll: at('retired', duration('25m10s')) == 3
  claim-served-then-told: at('bound', duration('11m')) == 1 && bound == 0

variants:
  - name: suspended
    params: {state: SUSPENDED}
  - name: pending-closure
    params: {state: PENDING_CLOSURE}
