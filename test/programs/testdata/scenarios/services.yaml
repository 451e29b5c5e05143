apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: services
description: Faults, canned replies and metrics work for a program as for a System.
duration: 10m
programs:
  operator: {dir: ../operator, args: ["--notify=https://audit.example.com/note"]}
services:
  audit: {hosts: audit.example.com, latency: 1s, replies: [{path: /note, body: noted}]}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {at: 0s, fault: {program: operator, service: audit, error: 503, times: 2}}
  - {at: 0s, fault: {verb: create, kind: Secret, crash: after, down: 5s, times: 1}}
  - {at: 5m, restart: {program: operator}}
measures:
  noted: {count: {kind: Secret, selector: answer=noted}}
  notes: {calls: {program: operator, service: audit}}
  copies: {metric: {name: copies_total}}
converged: noted == 1
expect:
  retried: notes == 5 && errors == 2
  counted-across-restarts: copies == 2
