apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: fleet-overload
description: Every host in one of four zones loses a tenth of its memory.
system: reservations
# Past 75,000 hosts the controller's calls alone outlast a quarter of an hour.
duration: "${math.greatest(900, hosts * 12 / 1000)}s"
params:
  hosts: 200
  slotGiB: [32, 48, 64]

timeline:
  # The hosts of zone-0 are full. Each of the others has 240 GiB free.
  - at: 0s
    repeat: {count: "${hosts}"}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: "host-${i}", labels: {zone: "zone-${i % 4}"}}
        spec: {zone: "zone-${i % 4}"}
        status:
          capacity: {memory: 1000Gi, cpu: "128"}
          allocation: {memory: "${i % 4 == 0 ? 856 : 616}Gi", cpu: "64"}
  - at: 0s
    repeat: {count: "${hosts * 3}"}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: "slot-${i}"}
        spec: {targetHost: "host-${i / 3}", resources: {memory: "${slotGiB[i % 3]}Gi", cpu: "4"}}
        status:
          host: "host-${i / 3}"
          conditions:
            - {type: Ready, status: "True", reason: Placed, message: "The slot is on host-${i / 3}",
               observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
  - at: 2m
    patch:
      kind: Hypervisor
      selector: {zone: zone-0}
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 900Gi}}}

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
  overload-does-not-spread: overloadedHosts <= math.ceil(double(hosts) / 4.0)
  waits-for-grace: evictions == 0 || now >= duration('4m')

variants:
  - name: smallest-first
    config: {policy: smallest-first}
  - name: covering
    config: {policy: covering}
