apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: two-budgets
description: A node is cordoned, and its pod is under two disruption budgets that both have room.
system: gallery
duration: 30m
config: {case: two-budgets}

timeline:
  - at: 0s
    repeat: {count: 2}
    apply:
      - {apiVersion: v1, kind: Node, metadata: {name: "node-${i}"}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: "web-${i}", labels: {app: web}}
        spec: {nodeName: "node-${i}", containers: [{name: web, image: "web:1"}]}
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: "budget-${i}"}
        spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
  - at: 1m
    patch: {kind: Node, name: node-0, merge: {spec: {unschedulable: true}}}

measures:
  pods: {count: {kind: Pod, by: self.spec.nodeName}}
  refused: {calls: {kind: Pod, subresource: eviction, status: 500}}
show: [evictions, refused]
converged: "!('node-0' in pods)"
invariants:
  one-stays: "'node-1' in pods"
variants:
  - {name: flawed, config: {flawed: true}, fails: [converged]}
