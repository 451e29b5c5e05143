apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: cronjob
description: A controller of the shape of kubebuilder's tutorial makes a Job each minute, and keeps the last three.
params: {minutes: 10}
duration: ${minutes * duration('1m') + duration('50s')}
programs:
  operator: {dir: ../operator, args: [--cronjobs]}
timeline:
  - {at: 0s, apply: {file: ../cronjobs.yaml}}
  - at: 5s
    apply:
      apiVersion: batch.example.com/v1
      kind: CronJob
      metadata: {name: greet}
      spec:
        schedule: "* * * * *"
        jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: greet, image: busybox, args: [echo, hello]}]}}}}
measures:
  made: {created: {kind: Job}}
  kept: {count: {kind: Job}}
expect:
  each-minute: made == minutes
  history: kept == 3
