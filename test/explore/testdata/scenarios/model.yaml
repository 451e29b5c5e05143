apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: model
extends: system.yaml
services:
  cloud: null
  store: {hosts: [cloud.example.com]}
