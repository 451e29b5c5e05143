apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: validation-outage
description: Azure is down for a while, and verdicts should not change until it has been for long.
system: validation
duration: 30m
params: {outage: 5m}
services:
  azure:
    latency: {median: 80ms, p99: 300ms}
    settings: {missingIdentities: [dns, backup]}

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: HostedCluster
        metadata: {name: sound, namespace: default}
        spec: {subscriptionID: 11111111-1111-1111-1111-111111111111, resourceGroup: sound, identities: [control]}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: NodePool
        metadata: {name: workers, namespace: default}
        spec: {cluster: sound, identities: [kubelet]}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: HostedCluster
        metadata: {name: lacking, namespace: default}
        spec: {subscriptionID: 11111111-1111-1111-1111-111111111111, resourceGroup: lacking, identities: [dns, control, backup]}
  - at: 5m
    fault: {service: azure, error: 503, for: "${outage}"}

measures:
  # Seven conditions should be True. The eighth should name what is missing.
  passed:
    sum:
      kind: HostedCluster
      of: self.?status.?conditions.orValue([]).filter(c, c.status == 'True').size()
  named:
    count:
      kind: HostedCluster
      where: "self.?status.?conditions.orValue([]).exists(c, c.status == 'False' && c.message.endsWith(': backup, dns'))"
  poolsPassed:
    count:
      kind: NodePool
      where: self.?status.?conditions.orValue([]).filter(c, c.status == 'True').size() == 2
  # A verdict that gave way to anything else.
  flips:
    changed:
      kind: HostedCluster
      where: >-
        old.?status.?conditions.orValue([]).exists(was, was.status != 'Unknown' &&
          self.status.conditions.exists(c, c.type == was.type && c.status != was.status))
  # One that gave way before eleven attempts running had no answer.
  hasty:
    changed:
      kind: HostedCluster
      where: >-
        old.?status.?conditions.orValue([]).exists(was, was.status != 'Unknown' &&
          self.status.conditions.exists(c, c.type == was.type && c.status != was.status) &&
          !self.status.?unknown.orValue([]).exists(streak, streak.type == was.type && streak.count > 10))
  unknown:
    sum:
      kind: HostedCluster
      of: self.?status.?conditions.orValue([]).filter(c, c.status == 'Unknown').size()
  leaked:
    count:
      kind: HostedCluster
      where: self.?status.?conditions.orValue([]).exists(c, c.message.contains('ARM says'))
  reads: {calls: {service: azure}}
show: [flips, reads]

converged: passed == 7 && named == 1 && poolsPassed == 1
invariants:
  verdicts-hold: hasty == 0
  azure-text-stays-private: leaked == 0
expect:
  # Eleven attempts, a minute apart, take ten minutes. Errors before the outage would count toward them.
  verdicts-last: at('flips', duration('15m')) == 0
  admits-long-outage: outage < duration('12m') || peak('unknown') == 6
  # One pass over all three objects is nine reads. A restart may add another.
  retries-calmly: peakRate('reads', duration('1m')) <= 18

variants:
  - name: long-outage
    params: {outage: 15m}
  - name: error-based
    config: {design: error-based}
    fails: [verdicts-hold, verdicts-last, azure-text-stays-private, retries-calmly]
