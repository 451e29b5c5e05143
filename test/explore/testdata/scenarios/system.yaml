apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: system
extends: app.yaml
system: flaws
config: {controller: "${controller}", flawed: "${flawed}"}
