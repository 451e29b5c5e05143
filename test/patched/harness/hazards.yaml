apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: hazards
description: Four workers each meet one hazard. A call takes 10 s.
system: hazards
duration: 2m
params: {takes: 40s, slack: 1s, url: "https://slow.example/work"}
config: {hazard: mutex, url: "${url}"}
services:
  slow:
    latency: 10s
    hosts: [slow.example]
    replies: [{path: /work, body: called}]
timeline:
  - at: 0s
    repeat: {count: 4}
    apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: "job-${i}", namespace: default, labels: {job: "yes"}}}
measures:
  done: {count: {kind: ConfigMap, where: "'saw' in self.?data.orValue({})"}}
  called: {count: {kind: ConfigMap, where: "self.?data.?saw.orValue('') == 'called'"}}
converged: done == 4
expect:
  arithmetic: convergence >= takes && convergence < takes + slack
variants:
  - name: sleeper
    config: {hazard: sleeper}
    params: {takes: 40s}
  - name: rwmutex
    config: {hazard: rwmutex}
    params: {takes: 20s}
  - name: once
    config: {hazard: once}
    params: {takes: 10s}
  - name: singleflight
    config: {hazard: singleflight}
    params: {takes: 10s}
  - name: semaphore
    config: {hazard: semaphore}
    params: {takes: 20s}
  - name: map-order
    config: {hazard: map-order}
    params: {takes: 0s}
  - name: select
    config: {hazard: select}
    params: {takes: 0s}
  - name: jitter
    config: {hazard: jitter}
    params: {takes: 10s, slack: 11s}
  - name: rand-v2
    config: {hazard: rand-v2}
    params: {takes: 0s}
  - name: uuid
    config: {hazard: uuid}
    params: {takes: 0s}
  - name: own-cache
    config: {hazard: own-cache}
    params: {takes: 0s}
  - name: private
    config: {hazard: private}
    params: {takes: 10s}
    expect: {answered: called == 4}
---
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: order-bug
description: Part 1 needs part 0, and the parts are made in map order.
system: hazards
duration: 1m
config: {hazard: map-order}
timeline:
  - at: 0s
    apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: job, namespace: default, labels: {job: "yes"}}}
measures:
  first: {count: {kind: ConfigMap, where: "self.metadata.name == 'job-part-0'"}}
  second: {count: {kind: ConfigMap, where: "self.metadata.name == 'job-part-1'"}}
invariants:
  in-order: second <= first
