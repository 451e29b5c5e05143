apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: broken
system: marker
duration: 1m
timeline:
  - {at: 1s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
expect: {wrote: writes > 0}
variants:
  - {name: idle (slow), config: {mode: idle}}
  - {name: exits, config: {mode: exit}}
  - {name: mistyped, config: {mdoe: idle}}
