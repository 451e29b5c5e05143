apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: host-blip
description: A full host is overloaded for 90 seconds, twice, and nothing should move.
system: reservations
duration: 20m
params: {blip: 90s}

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-a}
        spec: {zone: east}
        status:
          capacity: {memory: 1024Gi, cpu: "128"}
          allocation: {memory: 640Gi, cpu: "32"}
          instances: [vm-0, vm-other]
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-b}
        spec: {zone: east}
        status:
          capacity: {memory: 1024Gi, cpu: "128"}
          allocation: {memory: 0Gi, cpu: "0"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: filled}
        spec:
          targetHost: host-a
          resources: {memory: 256Gi, cpu: "16"}
          vms: [{name: vm-0, resources: {memory: 256Gi, cpu: "16"}}]
        status: {host: host-a}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: filling}
        spec:
          targetHost: host-a
          resources: {memory: 256Gi, cpu: "16"}
          vms: [{name: vm-1, resources: {memory: 256Gi, cpu: "16"}}]
        status: {host: host-a}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: empty}
        spec: {targetHost: host-a, resources: {memory: 128Gi, cpu: "8"}}
        status: {host: host-a}
  # The pending VM starts. The host is as full as before.
  - at: 1m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {allocation: {memory: 896Gi, cpu: "48"}, instances: [vm-0, vm-1, vm-other]}}
  - at: 5m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 924Gi}}}
  - at: "${duration('5m') + blip}"
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 1024Gi}}}
  # The first blip must not count toward the second one's grace.
  - at: 12m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 924Gi}}}
  - at: "${duration('12m') + blip}"
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 1024Gi}}}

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
  rides-out-blips: evictions == 0
  spares-healthy-hosts: evictions == 0 || now >= duration('5m')

variants:
  - name: no-grace
    config: {design: no-grace}
    fails: [rides-out-blips]
  - name: double-count
    config: {design: double-count}
    fails: [rides-out-blips, spares-healthy-hosts]
