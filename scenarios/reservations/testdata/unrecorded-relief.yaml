# Cut down from what explore finds in host-blip if a stored start is always believed.
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: unrecorded-relief
description: The end of a blip cannot be written down, so its start is still there at the next one.
system: reservations
duration: 15m
params:
  second: 8m
  restartAt: 7m

timeline:
  - at: 0s
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: host-a}
        status:
          capacity: {memory: 128Gi, cpu: "16"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: empty}
        spec: {targetHost: host-a, resources: {memory: 128Gi, cpu: "8"}}
        status: {host: host-a}
  - at: 1m
    patch: &short {kind: Hypervisor, name: host-a, subresource: status, merge: {status: {effectiveCapacity: {memory: 100Gi}}}}
  - at: 2m
    fault: {verb: patch, kind: Hypervisor, subresource: status, error: 409, for: "${second - duration('2m')}"}
  - at: 2m
    patch: &relieved {kind: Hypervisor, name: host-a, subresource: status, merge: {status: {effectiveCapacity: {memory: 128Gi}}}}
  - at: "${restartAt}"
    restart: {down: 1m}
  - at: "${second}"
    patch: *short
  - at: "${second + duration('90s')}"
    patch: *relieved

measures:
  evictions:
    changed:
      kind: Reservation
      where: old.?status.?host.hasValue() && !self.?status.?host.hasValue()

converged: overloadedHosts == 0
invariants:
  rides-out-blips: evictions == 0

variants:
  - name: soon-after
    description: The second blip comes before the first one's round would be late.
    params: {second: 3m30s, restartAt: 14m}
