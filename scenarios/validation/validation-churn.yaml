apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: validation-churn
description: Hundreds of clusters are edited all the time, and Azure should not notice.
system: validation
duration: 2m15s
params: {clusters: 300, edits: 600}
services:
  azure: {latency: {median: 40ms, p99: 150ms}}

timeline:
  # They arrive over a minute. At three reads a minute each, 300 clusters make 15
  # a second, of the 25 that Azure allows.
  - at: 0s
    repeat: {count: "${clusters}", every: "${duration(string(60000 / clusters) + 'ms')}"}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: HostedCluster
        metadata: {name: "c-${i}", namespace: default}
        spec: {subscriptionID: 11111111-1111-1111-1111-111111111111, resourceGroup: "c-${i}", identities: [control]}
  - at: 1m
    repeat: {count: "${edits}", every: 50ms}
    patch:
      kind: HostedCluster
      namespace: default
      name: "c-${i % clusters}"
      merge: {metadata: {annotations: {revision: "r${i}"}}}

measures:
  validated:
    count:
      kind: HostedCluster
      where: self.?status.?conditions.orValue([]).filter(c, c.status == 'True').size() == 4
  reads: {state: {service: azure, key: reads}}
  throttled: {state: {service: azure, key: throttled}}
show: [reads, throttled, writes]

converged: validated == clusters
expect:
  not-throttled: throttled == 0
  # One write gives a cluster its verdicts, and nothing changes after that.
  writes-only-changes: writes < double(clusters) * 1.25

variants:
  - name: no-cooldown
    config: {design: no-cooldown}
    fails: [not-throttled, writes-only-changes]
  - name: always-write
    config: {design: always-write}
    fails: [writes-only-changes]
