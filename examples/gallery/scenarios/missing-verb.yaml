apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: missing-verb
description: The controller reads one Secret, and its role allows get but not list or watch.
system: gallery
duration: 10m
config: {case: missing-verb}

timeline:
  - at: 0s
    apply:
      - {apiVersion: v1, kind: Secret, metadata: {name: w}}
      - {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w}}

measures:
  ready: {count: {kind: Widget, where: "self.?status.?ready.orValue(false)"}}
  refused: {calls: {status: 403}}
show: [refused]
converged: ready == 1
findings: {forbidden: fail}
variants:
  - {name: flawed, config: {flawed: true}, fails: [converged, forbidden]}
