apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: health-flaky-api
description: Copying a source fails for 90 seconds, and later for five minutes across a restart.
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
  - at: 2m
    fault: {verb: write, kind: ConfigMap, error: 500, for: 90s}
  - at: 2m
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: cloud-config, merge: {data: {region: west}}}
  - at: 10m
    fault: {verb: write, kind: ConfigMap, error: 500, for: 5m}
  - at: 10m
    patch: {kind: ConfigMap, namespace: ctrlsim-system, name: cloud-config, merge: {data: {region: north}}}
  - at: 11m30s
    restart: {down: 5s}

measures:
  degraded:
    count:
      kind: OperatorStatus
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Degraded' && c.status == 'True')
  # A condition's time is in whole seconds, so two minutes may read as a little less.
  hasty:
    count:
      kind: OperatorStatus
      where: >-
        self.?status.?conditions.orValue([]).exists(c, c.type == 'CloudConfigDegraded' && c.reason == 'PersistentAPIErrors' &&
        timestamp(c.lastTransitionTime) - timestamp(self.status.failingSince.CloudConfig) <= duration('119s'))
  degradations:
    changed:
      kind: OperatorStatus
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Degraded' && c.status == 'True')
  copied:
    count: {kind: ConfigMap, namespace: ctrlsim-operand, where: "self.?data.?region.orValue('') == 'north'"}
show: [errors]

converged: copied == 1 && degraded == 0
invariants:
  waits-two-minutes: hasty == 0
expect:
  tolerates-passing-errors: at('degradations', duration('11m59.999s')) == 0
  reports-lasting-errors: at('degraded', duration('13m25s')) == 1

variants:
  - name: no-tolerance
    config: {errorTolerance: 0s}
    fails: [waits-two-minutes, tolerates-passing-errors]
