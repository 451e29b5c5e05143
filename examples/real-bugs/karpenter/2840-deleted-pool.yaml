apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: deleted-pool
description: >-
  Karpenter launches new nodes for a NodePool of a fixed size while that is being deleted.
  https://github.com/kubernetes-sigs/karpenter/pull/2840
extends: install.yaml
duration: 1m45s
# Watch events keep their order. late-deletion.yaml shows what happens if they do not.
cluster: {watchLag: 2ms}

timeline:
  - at: 30s
    apply:
      apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: fixed}
      spec:
        replicas: 2
        template:
          spec:
            nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: standard}
            requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}]
  - at: 1m30s
    delete: {kind: NodePool, name: fixed, propagation: Foreground}

measures:
  pools: {count: {kind: NodePool}}
  nodes: {count: {kind: Node, selector: karpenter.sh/nodepool}}
  launched: {created: {kind: NodeClaim}}
show: [launched]
expect:
  fills-the-pool: at(nodes, duration('1m20s')) == 2
  launches-no-more: launched == 2
  leaves-nothing: pools == 0 && nodes == 0

variants:
  # Here it is a matter of chance when the pool goes, and which nodes outlast it.
  - {name: had-it, params: {version: v1.9.0}, expect: {leaves-nothing: null}, fails: [launches-no-more]}
