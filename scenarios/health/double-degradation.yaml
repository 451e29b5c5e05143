apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: double-degradation
description: Both of an operand's sources break at once, and then heal one by one.
system: health
duration: 20m
params:
  bundle: |
    -----BEGIN CERTIFICATE-----
    MIIBQDCB86ADAgECAhRYnY4R4a8WoYixBUKu0JJwZDxnsjAFBgMrZXAwFTETMBEG
    A1UEAwwKZXhhbXBsZS1jYTAgFw0yNjEyMjUxMjA5NTBaGA8yMTI2MTIwMTEyMDk1
    MFowFTETMBEGA1UEAwwKZXhhbXBsZS1jYTAqMAUGAytlcAMhAG/iC4+kVxdBJlQS
    yzYBd8xSJx+/+xldUkmFXCJznrrAo1MwUTAdBgNVHQ4EFgQUQdrHayCqygpaE7dI
    nGwQFVxR78wwHwYDVR0jBBgwFoAUQdrHayCqygpaE7dInGwQFVxR78wwDwYDVR0T
    AQH/BAUwAwEB/zAFBgMrZXADQQDeyCsL5kDyB+F3y74nAvP8PeZjl9Fu3l/l/clF
    hVlGMd4aCB4e9627ntw559MAK+5tGql0eigqfGD//3F+pdcI
    -----END CERTIFICATE-----

timeline:
  - at: 0s
    apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: ctrlsim-operand}}
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: cloud-config, namespace: ctrlsim-system}
        data: {provider: azure, region: east}
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: trusted-ca-bundle, namespace: ctrlsim-system}
        data: {ca-bundle.crt: "${bundle}"}
  - at: 5m
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: cloud-config, merge: {data: {region: ""}}}
  - at: 5m
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: trusted-ca-bundle, merge: {data: {ca-bundle.crt: not a certificate}}}
  # The operand is due a new region, but must wait for the bundle.
  - at: 10m
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: cloud-config, merge: {data: {region: west}}}
  - at: 15m
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: trusted-ca-bundle, merge: {data: {ca-bundle.crt: "${bundle}"}}}

measures:
  namesBoth:
    count:
      kind: OperatorStatus
      where: "self.?status.?conditions.orValue([]).exists(c, c.type == 'Degraded' && c.message.matches('^CloudConfig: .*; TrustedCABundle: '))"
  namesCloud:
    count:
      kind: OperatorStatus
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Degraded' && c.message.contains('CloudConfig'))
  namesBundle:
    count:
      kind: OperatorStatus
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Degraded' && c.message.contains('TrustedCABundle'))
  healthy:
    count:
      kind: OperatorStatus
      where: >-
        self.?status.?conditions.orValue([]).filter(c, (c.status == 'True') == c.type.endsWith('Available')).size() == 6
  badCopies:
    count:
      kind: ConfigMap
      namespace: ctrlsim-operand
      where: self.?data.?region.orValue('x') == '' || self.?data[?'ca-bundle.crt'].orValue(bundle) != bundle
  rollouts:
    changed: {kind: Deployment, where: old.spec != self.spec}
show: [rollouts]

converged: healthy == 1 && rollouts == 1
invariants:
  operand-held-back: rollouts == 0 || now >= duration('15m')
  keeps-good-copies: badCopies == 0
expect:
  names-both: at('namesBoth', duration('9m')) == 1
  names-the-last: at('namesBundle', duration('14m')) == 1 && at('namesCloud', duration('14m')) == 0

variants:
  - name: first-only
    config: {design: first-only}
    fails: [names-both]
