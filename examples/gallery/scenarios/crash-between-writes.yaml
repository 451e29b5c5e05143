apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: crash-between-writes
description: A widget is resized, and the manager dies just after it deletes the old child.
system: gallery
duration: 10m
config: {case: crash-between-writes}

timeline:
  - at: 0s
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w}, spec: {size: small}}
  # `explore --no-scripted-faults` leaves this step out, and finds it again.
  - at: 1m
    fault: {verb: delete, kind: ConfigMap, crash: after, times: 1}
  - at: 2m
    patch: {kind: Widget, name: w, merge: {spec: {size: large}}}

measures:
  resized: {count: {kind: ConfigMap, where: "self.?data.?size.orValue('') == 'large'"}}
converged: resized == 1
variants:
  - {name: flawed, config: {flawed: true}, fails: [converged]}
