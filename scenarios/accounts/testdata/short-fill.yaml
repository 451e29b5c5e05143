# Short enough to run in real time, on a real API server.
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: short-fill
description: A small pool fills and one account is claimed, with all timings shrunk.
system: accounts
duration: 12s
config: {creationGap: 1s, statusInterval: 250ms}
services:
  aws:
    latency: 10ms
    settings:
      creationTime: 500ms
      rates:
        DescribeCreateAccountStatus: {perSecond: 50, burst: 50}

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
        spec: {size: 2, email: aws@example.com}
  - when: ready == 2
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountClaim
        metadata: {name: first, namespace: accounts}
        spec: {pool: main}

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  bound: {count: {kind: AccountClaim, where: "self.?status.?account.hasValue()"}}
  added: {created: {kind: Account}}
  awsCreated: {state: {service: aws, key: created}}
show: [ready, bound]

converged: ready == 3 && bound == 1
invariants:
  no-surplus: added <= 3 && awsCreated <= 3
expect:
  paced: minGap('added') >= duration('1s')
