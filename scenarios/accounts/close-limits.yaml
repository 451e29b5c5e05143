apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: close-limits
description: A deleted pool has more accounts to close than AWS closes at a time, and than its quota for 30 days allows.
system: accounts
duration: 1h
config: {closeOnDelete: true}
services:
  aws:
    latency: {median: 120ms, p99: 600ms}
    settings: {closeQuota: 4}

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
  - at: 10m
    fault: {service: aws, operation: CloseAccount, lostReply: true, times: 1}
  - at: 10m
    delete: {kind: AccountPool, namespace: accounts, name: main}
  # In place of the month that it takes.
  - at: 40m
    set: {service: aws, settings: {closeQuota: 250}}

measures:
  objects: {count: {kind: Account}}
  explained: {count: {kind: Account, where: "self.?status.?conditions.orValue([]).exists(c, c.reason == 'CloseQuotaExceeded')"}}
  warned: {count: {kind: Event, where: "self.reason == 'CloseQuotaExceeded'"}}
  named: {count: {kind: Event, where: "self.reason == 'Closed'"}}
  asked: {calls: {service: aws, operation: CloseAccount}}
  closed: {state: {service: aws, key: closed}}
show: [closed, asked]

converged: objects == 0 && closed == 6
expect:
  quota-named: at('objects', duration('39m')) == 2 && at('explained', duration('39m')) == 2 && warned >= 2
  waits-calmly: at('asked', duration('39m')) - at('asked', duration('19m')) <= 5
  no-error-for-a-limit: errors == at('errors', duration('11m'))
  each-named-once: named == 6
