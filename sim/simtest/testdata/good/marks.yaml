apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: marks
system: marker
duration: 1m
params: {maps: 2}
timeline:
  - at: 1s
    repeat: {count: "${maps}"}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "map-${i}"}}
measures:
  marked: {count: {kind: ConfigMap, where: "self.?data.?marked.hasValue()"}}
converged: marked == maps
variants:
  - {name: idle, config: {mode: idle}, fails: [converged]}
