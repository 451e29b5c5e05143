apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: late-deletion
description: >-
  Karpenter hears that a pool's NodeClaims are going before it hears that the pool is, and makes
  more until it does. explore found this in v1.10.0.
extends: 2840-deleted-pool.yaml

timeline:
  - at: 1m29s
    fault: {kind: NodePool, watchLag: 15ms, for: 2s}

# It is a matter of chance whether their Nodes outlast the pool.
expect: {leaves-nothing: null}

variants:
  - {name: default, fails: [launches-no-more]}
