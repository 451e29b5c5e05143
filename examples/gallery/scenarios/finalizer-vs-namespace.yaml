apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: finalizer-vs-namespace
description: A namespace is deleted with a widget and the Secret that its clean-up needs.
system: gallery
duration: 30m
config: {case: finalizer-vs-namespace}
services:
  broker: {latency: 50ms}

timeline:
  - at: 0s
    apply:
      - {apiVersion: v1, kind: Secret, metadata: {name: w, namespace: shop}}
      - {apiVersion: gallery.ctrlsim.dev/v1, kind: Widget, metadata: {name: w, namespace: shop}}
  - when: ready == 1
    delete: {kind: Namespace, name: shop}

measures:
  ready: {count: {kind: Widget, where: "self.?status.?ready.orValue(false)"}}
  gone: {deleted: {kind: Namespace}}
  cleanUps: {calls: {service: broker, operation: DeleteQueue, status: 200}}
show: [cleanUps]
converged: gone == 1 && cleanUps > 0
findings: {stuck-deletion: fail}
variants:
  - {name: flawed, config: {flawed: true}, fails: [converged, stuck-deletion]}
