apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: validation-throttled
description: For half an hour Azure allows one read in ten minutes, and says when to come back. Each variant says it in another way.
system: validation
duration: 45m
services:
  azure:
    settings: {bucket: 3, refillPerSecond: 0.00167}

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: HostedCluster
        metadata: {name: shop, namespace: default}
        spec: {subscriptionID: 22222222-2222-2222-2222-222222222222, resourceGroup: shop, identities: [control]}
  - at: 30m
    set: {service: azure, settings: {refillPerSecond: 25}}

measures:
  passed:
    sum:
      kind: HostedCluster
      of: self.?status.?conditions.orValue([]).filter(c, c.status == 'True').size()
  throttled: {state: {service: azure, key: throttled}}
show: [throttled]

converged: passed == 4
expect:
  # Three validations are each told to wait once in ten minutes.
  obeys-retry-after: throttled >= 6 && throttled <= 12

variants:
  - name: date
    services: {azure: {settings: {retryAfterAs: date}}}
  - name: retry-after-ms
    services: {azure: {settings: {retryAfterAs: retry-after-ms}}}
  - name: x-ms-retry-after-ms
    services: {azure: {settings: {retryAfterAs: x-ms-retry-after-ms}}}
