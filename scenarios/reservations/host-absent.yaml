apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: host-absent
description: A host's object is gone for a while, and its slots lose their targets before or meanwhile. No running VM's slot may move.
system: reservations
duration: 20m

timeline:
  - at: 0s
    apply:
      - &home
        apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: home}
        status:
          capacity: {memory: 512Gi, cpu: "64"}
          allocation: {memory: 48Gi, cpu: "6"}
          instances: [db, web, mail]
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Hypervisor
        metadata: {name: roomy}
        status:
          capacity: {memory: 512Gi, cpu: "64"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: cleared-before}
        spec:
          resources: {memory: 32Gi, cpu: "4"}
          targetHost: home
          vms: [{name: db, resources: {memory: 16Gi, cpu: "2"}}]
        status: {host: home}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: cleared-meanwhile}
        spec:
          resources: {memory: 32Gi, cpu: "4"}
          targetHost: home
          vms: [{name: web, resources: {memory: 16Gi, cpu: "2"}}]
        status: {host: home}
      # As from a backup: only its running VM says where it belongs.
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: restored}
        spec:
          resources: {memory: 32Gi, cpu: "4"}
          vms: [{name: mail, resources: {memory: 16Gi, cpu: "2"}}]
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: Reservation
        metadata: {name: empty}
        spec:
          resources: {memory: 32Gi, cpu: "4"}
          targetHost: home
        status: {host: home}
  - at: 2m
    patch: {kind: Reservation, name: cleared-before, merge: {spec: {targetHost: null}}}
  - at: 2m
    patch: {kind: Reservation, name: empty, merge: {spec: {targetHost: null}}}

  # Shorter than the grace: nothing moves.
  - at: 3m
    delete: {kind: Hypervisor, name: home}
  - at: 3m10s
    patch: {kind: Reservation, name: cleared-meanwhile, merge: {spec: {targetHost: null}}}
  - at: 3m20s
    restart: {down: 5s}
  - at: 3m40s
    apply: *home

  # Longer than the grace: the empty slot moves.
  - at: 10m
    delete: {kind: Hypervisor, name: home}
  - at: 15m
    apply: *home

measures:
  vmsAway: {count: {kind: Reservation, where: "has(self.spec.vms) && self.spec.?targetHost.orValue('home') != 'home'"}}
  moved: {count: {kind: Reservation, where: "self.?status.?host.orValue('') == 'roomy'"}}
  ready: {count: {kind: Reservation, where: "self.?status.?conditions.orValue([]).exists(c, c.status == 'True')"}}
show: [moved]

converged: ready == 4 && moved == 1
invariants:
  vms-stay: vmsAway == 0
  rides-out-the-grace: moved == 0 || now >= duration('11m59s')
expect:
  absence-shown: at('ready', duration('14m')) == 1
