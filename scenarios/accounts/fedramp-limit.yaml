apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: fedramp-limit
description: In FedRAMP mode, Accounts that the limit blocks neither fail nor provision until it is raised.
system: accounts
duration: 3h
params: {poolSize: 10, room: 4, zombies: 3, liftAt: 60m}
config: {fedRAMP: true}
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
  failed: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Failed'"}}
  added: {created: {kind: Account, where: "!self.metadata.name.startsWith('zombie')"}}
  limit: {sum: {kind: ConfigMap, namespace: ctrlsim-system, where: "self.metadata.name == 'account-limit'", of: int(self.data.limit)}}
  awsAccounts: {state: {service: aws, key: accounts}}
  awsInProgress: {state: {service: aws, key: inProgress}}
show: [ready, added, failed]

converged: ready == poolSize
invariants:
  within-limit: awsAccounts + awsInProgress <= limit
  never-fails: failed == 0
  never-replaced: added <= poolSize

variants:
  - name: fall-through
    config: {design: fall-through}
    fails: [within-limit]
