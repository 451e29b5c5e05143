apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: hot-loop-at-scale
description: Widgets arrive in one burst, after the manager has started.
system: gallery
duration: 45s
config: {case: hot-loop-at-scale}
params: {widgets: 500}

timeline:
  - at: 1s
    repeat: {count: "${widgets}"}
    apply: {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: "w-${i}"}}

measures:
  ready: {count: {kind: Widget, where: "self.?status.?ready.orValue(false)"}}
converged: ready == widgets
expect:
  settles: writes == at('writes', duration('30s'))
findings: {hot-loop: fail}
variants:
  - {name: flawed, config: {flawed: true}, fails: [settles, hot-loop]}
  - name: flawed-few
    description: The same flaw passes a test of five objects.
    config: {flawed: true}
    params: {widgets: 5}
