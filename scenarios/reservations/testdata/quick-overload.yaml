apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: quick-overload
description: A host is relieved within seconds, so that a real API server can play it too.
system: reservations
duration: 10s
params: {slotGiB: [32, 96, 128]}
config: {grace: 1s, checkInterval: 250ms, placementRetry: 500ms}

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-a}
        status: {capacity: {memory: 1024Gi, cpu: "128"}, allocation: {memory: 768Gi, cpu: "32"}}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-b}
        status: {capacity: {memory: 1024Gi, cpu: "128"}}
  - at: 0s
    repeat: {count: 3}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: "slot-${i}"}
        spec: {targetHost: host-a, resources: {memory: "${slotGiB[i]}Gi", cpu: "4"}}
        status: {host: host-a}
  - at: 2s
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 824Gi}}}

measures:
  unplaced:
    count:
      kind: Reservation
      where: "!has(self.spec.targetHost) || self.?status.?host.orValue('') != self.spec.targetHost"
  evictions:
    changed:
      kind: Reservation
      where: old.?status.?host.hasValue() && !self.?status.?host.hasValue()
show: [evictions]

converged: unplaced == 0 && overloadedHosts == 0
invariants:
  waits-for-grace: evictions == 0 || now >= duration('3s')
expect:
  fewest: evictions == 2
