apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: host-flaky-api
description: Two hosts are overloaded while writes fail and the controller keeps restarting.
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
          capacity: {memory: 1024Gi, cpu: "128"}
          allocation: {memory: 768Gi, cpu: "32"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-b}
        spec: {zone: east}
        status:
          capacity: {memory: 1024Gi, cpu: "128"}
          allocation: {memory: 768Gi, cpu: "32"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: spare}
        spec: {zone: east}
        status:
          capacity: {memory: 1024Gi, cpu: "128"}
          allocation: {memory: 0Gi, cpu: "0"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: slot-a}
        spec: {targetHost: host-a, resources: {memory: 256Gi, cpu: "16"}}
        status: {host: host-a}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: slot-b}
        spec: {targetHost: host-b, resources: {memory: 256Gi, cpu: "16"}}
        status: {host: host-b}

  # A harmless change has host-a checked, so its loss falls inside the 30 s window.
  - at: 5m
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {allocation: {cpu: "36"}}}
  - at: 5m10s
    patch:
      kind: Hypervisor
      name: host-a
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 924Gi}}}
  # Each write of an eviction fails in turn. Some designs never get as far as one.
  - at: 7m
    fault: {verb: patch, kind: Reservation, subresource: status, error: 500, for: 1m}
    optional: true
  - at: 15m
    fault: {verb: patch, kind: Reservation, subresource: "", error: 500, times: 1}
    optional: true

  # From here to the end, no process lives as long as the grace.
  - at: 15m
    repeat: {count: 10, every: 90s}
    restart: {down: 5s}
  - at: 15m10s
    patch:
      kind: Hypervisor
      name: host-b
      subresource: status
      merge: {status: {effectiveCapacity: {memory: 924Gi}}}

measures:
  unplaced:
    count:
      kind: Reservation
      where: "!has(self.spec.targetHost) || self.?status.?host.orValue('') != self.spec.targetHost"
  evictions:
    changed:
      kind: Reservation
      where: old.?status.?host.hasValue() && !self.?status.?host.hasValue()
show: [evictions, strandedSeconds]

converged: unplaced == 0 && overloadedHosts == 0
invariants:
  one-eviction-a-host: evictions <= 2
  no-stranded-slot: strandedSeconds < 60
expect:
  late-trigger-served: at('overloadedHosts', duration('14m55s')) == 0

variants:
  - name: spec-first
    config: {design: spec-first}
    fails: [no-stranded-slot]
  - name: drop-trigger
    config: {design: drop-trigger}
    fails: [late-trigger-served]
  - name: memory-timer
    config: {design: memory-timer}
    fails: [converged]
