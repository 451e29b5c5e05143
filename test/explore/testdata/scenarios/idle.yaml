apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: idle
system: flaws
duration: 1m
config: {controller: restart}
timeline:
  - {at: 0s, apply: {file: ../crd.yaml}}
