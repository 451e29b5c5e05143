apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: kueue-preemption
description: An urgent Job takes the place of a routine one.
extends: install.yaml

timeline:
  - at: 2m20s
    retry: 10m
    apply:
      - {apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 100}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: routine, labels: {kueue.x-k8s.io/queue-name: jobs}}
        spec:
          # Each Job needs the whole queue, and runs for longer than the scenario.
          template: &template
            metadata: {annotations: {ctrlsim.dev/run: never}}
            spec:
              restartPolicy: Never
              containers: [{name: job, image: job, resources: {requests: {cpu: "2"}}}]
  - at: 2m22s
    retry: 10m
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: urgent, labels: {kueue.x-k8s.io/queue-name: jobs, kueue.x-k8s.io/priority-class: urgent}}
      spec: {template: *template}

measures:
  routine: {count: {kind: Job, name: routine, where: "!self.spec.suspend"}}
  urgent: {count: {kind: Job, name: urgent, where: "!self.spec.suspend"}}
converged: urgent == 1 && routine == 0
