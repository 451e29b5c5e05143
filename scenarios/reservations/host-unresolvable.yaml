apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: host-unresolvable
description: A host loses more CPU than its one empty slot can free, and gets it back later.
system: reservations
duration: 30m

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-a}
        spec: {zone: east}
        status:
          capacity: {memory: 1024Gi, cpu: "64"}
          allocation: {memory: 256Gi, cpu: "40"}
          instances: [vm-0, vm-1, vm-other]
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-b}
        spec: {zone: east}
        status:
          capacity: {memory: 1024Gi, cpu: "64"}
          allocation: {memory: 0Gi, cpu: "0"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: half-0}
        spec:
          targetHost: host-a
          resources: {memory: 128Gi, cpu: "16"}
          vms: [{name: vm-0, resources: {memory: 64Gi, cpu: "8"}}]
        status: {host: host-a}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: half-1}
        spec:
          targetHost: host-a
          resources: {memory: 128Gi, cpu: "16"}
          vms: [{name: vm-1, resources: {memory: 64Gi, cpu: "8"}}]
        status: {host: host-a}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: empty}
        spec: {targetHost: host-a, resources: {memory: 64Gi, cpu: "8"}}
        status: {host: host-a}
  # 20 cores are short, and 12 once the empty slot has gone.
  - at: 5m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {cpu: "44"}}}
  - at: 20m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {cpu: "64"}}}

measures:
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
  unresolvable:
    count:
      kind: Hypervisor
      where: self.?status.?conditions.orValue([]).exists(c, c.reason == 'Unresolvable')
  cpuGauge:
    metric: {name: ctrlsim_host_shortage, labels: {host: host-a, zone: east, resource: cpu}}
  memoryGauge:
    metric: {name: ctrlsim_host_shortage, labels: {resource: memory}}
show: [evictions, evictedVMs, cpuGauge]

converged: unplaced == 0 && overloadedHosts == 0
invariants:
  vms-stay: evictedVMs == 0
  only-cpu-is-short: memoryGauge == 0
expect:
  reported: at('unresolvable', duration('19m')) == 1 && at('cpuGauge', duration('19m')) == 12 && unresolvable == 0
  gauge-clears: cpuGauge == 0

variants:
  - name: evict-allocated
    config: {design: evict-allocated}
    fails: [vms-stay, reported]
  - name: stale-gauge
    config: {design: stale-gauge}
    fails: [gauge-clears]
