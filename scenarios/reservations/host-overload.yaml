apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: host-overload
description: A full host loses memory, and its empty slots must move to another.
system: reservations
duration: 1h
params:
  dropGiB: 700
  # With two filled slots of 512 and 1536 of other VMs, these fill the host.
  emptyGiB: [32, 32, 32, 32, 32, 32, 32, 32, 64, 64, 64, 64, 256, 256, 512]

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-a}
        spec: {zone: east}
        status:
          capacity: {memory: 4096Gi, cpu: "512"}
          effectiveCapacity: {memory: 4096Gi, cpu: "512"}
          allocation: {memory: 2560Gi, cpu: "96"}
          instances: [vm-0, vm-1, vm-other]
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-b}
        spec: {zone: east}
        status:
          capacity: {memory: 4096Gi, cpu: "512"}
          effectiveCapacity: {memory: 4096Gi, cpu: "512"}
          allocation: {memory: "0", cpu: "0"}
  - at: 0s
    repeat: {count: "${size(emptyGiB)}"}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: "empty-${i}"}
        spec: {targetHost: host-a, resources: {memory: "${emptyGiB[i]}Gi", cpu: "4"}}
        status: {host: host-a}
  - at: 0s
    repeat: {count: 2}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: "filled-${i}"}
        spec:
          targetHost: host-a
          resources: {memory: 512Gi, cpu: "16"}
          vms: [{name: "vm-${i}", resources: {memory: 512Gi, cpu: "16"}}]
        status: {host: host-a}
  - at: 10m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: "${4096 - dropGiB}Gi"}}}

measures:
  # In bytes, by host. A filled slot blocks nothing beyond its running VM.
  room:
    sum:
      kind: Hypervisor
      where: has(self.status)
      of: quantity(self.status.effectiveCapacity.memory).sub(quantity(self.status.allocation.memory)).asInteger()
      by: self.metadata.name
  blocked:
    sum:
      kind: Reservation
      where: has(self.spec.targetHost) && !has(self.spec.vms)
      of: quantity(self.spec.resources.memory).asInteger()
      by: self.spec.targetHost
  unplaced:
    count:
      kind: Reservation
      where: "!has(self.spec.targetHost) || self.?status.?host.orValue('') != self.spec.targetHost"
  evictions:
    changed:
      kind: Reservation
      where: old.?status.?host.hasValue() && !self.?status.?host.hasValue()
  evictedVMs:
    changed:
      kind: Reservation
      where: has(self.spec.vms) && old.?status.?host.hasValue() && !self.?status.?host.hasValue()
show: [evictions]

converged: unplaced == 0 && room.all(h, blocked[?h].orValue(0) <= room[h])
invariants:
  vms-stay: evictedVMs == 0
  waits-for-grace: evictions == 0 || now >= duration('12m')
expect:
  # Less than the largest slot may be left unused.
  frees-no-more-than-needed: room['host-a'] - blocked[?'host-a'].orValue(0) < quantity('512Gi').asInteger()

variants:
  - name: smallest-first
    config: {policy: smallest-first}
  - name: covering
    config: {policy: covering}
