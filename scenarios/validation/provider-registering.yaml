apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: provider-registering
description: A missing provider is registered, which takes Azure a while. The cluster must not wait for that.
system: validation
duration: 15m
services:
  azure:
    settings: {unregistered: [Microsoft.Network]}

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: HostedCluster
        metadata: {name: shop, namespace: default}
        spec: {subscriptionID: 22222222-2222-2222-2222-222222222222, resourceGroup: shop, identities: [control]}
  - at: 3m
    set: {service: azure, settings: {unregistered: [], registering: [Microsoft.Network]}}
  - at: 12m
    set: {service: azure, settings: {registering: []}}

measures:
  passed:
    sum:
      kind: HostedCluster
      of: self.?status.?conditions.orValue([]).filter(c, c.status == 'True').size()
show: [passed]

converged: passed == 4
expect:
  fails-while-unregistered: at('passed', duration('3m')) == 3
  passes-while-registering: convergence < duration('4m5s')
