apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: program
extends: app.yaml
programs:
  operator: {dir: ../operator, args: ["--controller=${controller}", "--flawed=${flawed}"]}
