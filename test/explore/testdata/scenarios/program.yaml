apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: program
extends: app.yaml
cluster: {replicas: 0}
programs:
  operator: {dir: ../operator, args: ["--controller=${controller}", "--flawed=${flawed}"]}
