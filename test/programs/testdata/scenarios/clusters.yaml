apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: clusters
description: A program keeps a copy of a ConfigMap in a further cluster, through drift and an outage.
duration: 20m
params: {way: edge}
cluster: {watchLag: 5ms}
clusters:
  edge: {watchLag: 5ms}
programs:
  operator:
    dir: ../operator
    args: [--flaw=idle, "--mirror=${way}"]
    env: {SERVER: "${clusters.edge.server}", TOKEN: "${clusters.edge.token}", CA: "${clusters.edge.ca}"}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: edge}, stringData: {value: "${clusters.edge.kubeconfig}"}}}
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: one}}}
  # The program hears of these two in one instant.
  - {at: 1m, cluster: edge, patch: {kind: ConfigMap, name: a, merge: {data: {v: drift}}}}
  - {at: 1m, patch: {kind: ConfigMap, name: a, merge: {metadata: {labels: {touched: "yes"}}}}}
  - {at: 5m, fault: {cluster: edge, outage: true, for: 5m}}
  - {at: 6m, cluster: edge, delete: {kind: ConfigMap, name: a}}
measures:
  originals: {count: {kind: ConfigMap, name: a}}
  copies: {count: {cluster: edge, kind: ConfigMap, name: a, where: "self.data.v == 'one'"}}
  drifts: {changed: {cluster: edge, kind: ConfigMap, where: "self.data.v == 'drift'"}}
converged: copies == 1
invariants:
  kept: originals == 1
  watched: within(duration('1s'), drifts > 0, copies == 1)
expect:
  cutOff: at(copies, duration('9m59s')) == 0
variants:
  - {name: parts, description: "The client is built from the server, the token and the CA.", params: {way: env}}
