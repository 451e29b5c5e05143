apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: ports
system: flaws
duration: 1m
params: {flawed: false}
config: {controller: ports, flawed: "${flawed}"}
timeline:
  - {at: 0s, apply: {file: ../crd.yaml}}
  - at: 10s
    repeat: {count: 2, every: 900ms}
    apply: {apiVersion: flaws.ctrlsim.dev/v1, kind: App, metadata: {name: "${['shop', 'blog'][i]}"}}
