apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: pool-deleted
description: A pool is deleted with an account still on its way, amid crashes and lost replies. Each AWS account must stay on record.
system: accounts
duration: 20m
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
        spec: {size: 5, email: aws@example.com}
  # By now four accounts are there, and AWS is working on the fifth.
  - at: 3m20s
    fault: {verb: update, kind: Account, subresource: "", lostReply: true, times: 1}
  - at: 3m20s
    fault: {verb: update, kind: Account, subresource: "", crash: after, down: 10s, skip: 2, times: 1}
  - at: 3m20s
    fault: {verb: create, kind: Event, crash: before, down: 10s, skip: 1, times: 1}
  - at: 3m20s
    delete: {kind: AccountPool, namespace: accounts, name: main}

measures:
  objects: {count: {kind: Account}}
  named: {count: {kind: Event, where: "self.reason == 'LeftOpen'"}}
  awsCreated: {state: {service: aws, key: created}}
  orphans: {state: {service: aws, key: orphans}}
show: [awsCreated, named]

converged: objects == 0 && named == 5
expect:
  each-named-once: named == awsCreated && orphans == 0
