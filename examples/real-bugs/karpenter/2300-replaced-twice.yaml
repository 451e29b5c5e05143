apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: replaced-twice
description: >-
  Karpenter launches two nodes in the place of one that has drifted, if a write is slow.
  https://github.com/kubernetes-sigs/karpenter/pull/2300
extends: install.yaml
duration: 3m
params: {version: v1.6.2}

timeline:
  - at: 30s
    apply:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: general}
        spec:
          template:
            metadata: {labels: {release: "1"}}
            spec:
              nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: standard}
              requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: shop}
        spec:
          selector: {matchLabels: {app: shop}}
          template:
            metadata: {labels: {app: shop}}
            spec: {containers: [{name: shop, image: shop, resources: {requests: {cpu: "1"}}}]}
  # The node no longer fits its pool, so Karpenter replaces it.
  - at: 1m30s
    patch: {kind: NodePool, name: general, merge: {spec: {template: {metadata: {labels: {release: "2"}}}}}}
  - at: 1m30s
    fault: {verb: write, kind: NodeClaim, latency: 3s, for: 1m}

measures:
  serving: {sum: {kind: Deployment, name: shop, of: "self.status.?readyReplicas.orValue(0)"}}
  claims: {count: {kind: NodeClaim}}
  renewed: {count: {kind: NodeClaim, selector: release=2}}
  launched: {created: {kind: NodeClaim}}
show: [launched]
converged: serving == 1 && claims == 1 && renewed == 1
expect:
  has-a-node-to-replace: at(launched, duration('1m20s')) == 1
  one-for-one: launched <= 2

variants:
  - {name: had-it, params: {version: v1.5.5}, fails: [one-for-one]}
