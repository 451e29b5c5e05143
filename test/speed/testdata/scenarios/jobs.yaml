apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: jobs
description: Many Jobs come at once, and each runs one pod to its end.
system: widgets
duration: 2h
params:
  jobs: 100

timeline:
  - at: 0s
    repeat: {count: "${jobs}"}
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: "job-${i}"}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: job:1}]

measures:
  complete: {count: {kind: Job, where: has(self.status.completionTime)}}
converged: complete == jobs
