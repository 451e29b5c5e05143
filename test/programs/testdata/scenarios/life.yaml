apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: life
description: The operator's pod is crashed, deleted and loses its node, and a volume refreshes under it.
extends: pods.yaml
duration: 30m
programs:
  operator: {args: [--setting=/etc/operator/colour]}
timeline:
  - {at: 0s, repeat: {count: 2}, apply: {apiVersion: v1, kind: Node, metadata: {name: "n${i}"}}}
  - {at: 2m, restart: {}}
  - {at: 3m, patch: {kind: ConfigMap, namespace: ops, name: settings, merge: {data: {colour: blue}}}}
  - {at: 8m, delete: {kind: Pod, namespace: ops}}
  - {at: 9m, patch: {kind: Pod, namespace: ops, merge: {metadata: {labels: {doomed: "yes"}}}}}
  - {at: 12m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}
reactions:
  - when: {kind: Pod, selector: doomed}
    patch: {kind: Node, name: "${self.spec.nodeName}", subresource: status, merge: {status: {conditions: [{type: Ready, status: Unknown}]}}}
measures:
  blue: {count: {kind: Secret, selector: setting=blue}}
  restarts: {sum: {kind: Pod, of: "self.status.?containerStatuses[?0].restartCount.orValue(0)"}}
converged: blue == 2 && ready == 1
expect:
  crashed-in-place: at('restarts', duration('3m')) == 1
  refreshed-late: at('blue', duration('3m5s')) == 0 && at('blue', duration('7m')) == 1
  waits-for-the-eviction: convergence > duration('14m')
