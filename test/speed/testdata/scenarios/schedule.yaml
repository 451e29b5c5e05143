apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: schedule
description: A CronJob runs each minute, and the cluster keeps the same size.
system: widgets
duration: "${minutes * 60 + 50}s"
params:
  minutes: 60

timeline:
  - at: 0s
    apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: report}
      spec:
        schedule: "* * * * *"
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                containers: [{name: main, image: report:1}]

measures:
  runs: {created: {kind: Job}}
converged: runs >= minutes
