apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: account-limit-stall
description: A pool runs into the account limit, with zombies among its Accounts, until the limit is raised.
system: accounts
duration: 3h
params: {poolSize: 10, room: 4, zombies: 3, liftAt: 60m}
services:
  aws:
    latency: {median: 120ms, p99: 600ms}
    settings: {otherAccounts: 46}

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: account-limit, namespace: ctrlsim-system}
        data: {limit: "${string(46 + room)}"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountPool
        metadata: {name: main, namespace: accounts}
        spec: {size: "${poolSize}", email: aws@example.com}
  - at: 0s
    repeat: {count: "${zombies}"}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Account
        metadata:
          name: zombie-${i}
          namespace: accounts
          labels: {ctrlsim.dev/pool: main}
          annotations: {ctrlsim.dev/paused: "true"}
        spec: {email: "zombie-${i}@example.com"}
  - at: ${liftAt}
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: account-limit, merge: {data: {limit: "500"}}}

measures:
  ready: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready'"}}
  creating: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Creating'"}}
  waiting: {count: {kind: Account, where: "!self.?status.?state.hasValue() && !self.metadata.name.startsWith('zombie')"}}
  failed: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Failed'"}}
  added: {created: {kind: Account, where: "!self.metadata.name.startsWith('zombie')"}}
  timeouts:
    changed:
      kind: Account
      where: "self.?status.?state.orValue('') == 'Failed' && old.?status.?state.orValue('') == ''"
  stateless:
    wait: {kind: Account, where: "!self.metadata.name.startsWith('zombie')", until: "self.?status.?state.hasValue()"}
  limitNamed:
    count:
      kind: AccountPool
      where: "self.?status.?conditions.orValue([]).exists(c, c.reason == 'AccountLimit' && c.message.contains(string(46 + room)))"
  limit: {sum: {kind: ConfigMap, namespace: ctrlsim-system, where: "self.metadata.name == 'account-limit'", of: int(self.data.limit)}}
  awsAccounts: {state: {service: aws, key: accounts}}
  awsInProgress: {state: {service: aws, key: inProgress}}
show: [ready, added, timeouts]

converged: ready >= poolSize
invariants:
  within-limit: awsAccounts + awsInProgress <= limit
  bounded: waiting == 0 || waiting <= poolSize - ready - creating
  no-overshoot: ready + creating <= poolSize
expect:
  paced: added < 2 || minGap('added') >= duration('30s')
  full-wait: at('timeouts', duration('25m')) == 0
  timely-failure: peak('stateless') <= duration('30m')
  limit-named: room >= poolSize || peak('limitNamed') == 1
  failed-removed: failed == 0

variants:
  - name: count-unclaimed
    config: {design: count-unclaimed, limitTimeout: 10000h}
    fails: [converged, timely-failure, limit-named]
  - name: replace-unbounded
    config: {design: replace-unbounded}
    fails: [bounded, no-overshoot, limit-named]
