apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: scheduler-load
description: The load of Kueue's own scheduler performance test, 15,000 Workloads in three classes.
system: kueue
duration: 10m
params:
  cohorts: 5
  queuesPerCohort: 6
  # Workloads for each queue.
  small: 350
  medium: 100
  large: 50
  queues: ${cohorts * queuesPerCohort}

timeline:
  - at: 0s
    apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: standard}}
  - at: 0s
    repeat: {count: "${queues}"}
    apply:
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: "team-${i}"}
        spec:
          cohortName: cohort-${i / queuesPerCohort}
          namespaceSelector: {}
          preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
          resourceGroups:
            - coveredResources: [cpu]
              flavors: [{name: standard, resources: [{name: cpu, nominalQuota: 20, borrowingLimit: 100}]}]
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: jobs, namespace: "team-${i}"}
        spec: {clusterQueue: "team-${i}"}

  # The queues take turns, so each gets a Workload of a class once in that class's interval.
  - at: 100ms
    repeat: {count: "${small * queues}", every: "${duration('100ms') / queues}"}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata:
        name: small-${i / queues}
        namespace: team-${i % queues}
        labels: {class: small}
        annotations: {ctrlsim.dev/run: 200ms}
      spec:
        queueName: jobs
        priority: 50
        podSets:
          - name: main
            count: 1
            template:
              spec:
                restartPolicy: Never
                containers: [{name: job, image: job, resources: {requests: {cpu: "1"}}}]
  - at: 500ms
    repeat: {count: "${medium * queues}", every: "${duration('500ms') / queues}"}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata:
        name: medium-${i / queues}
        namespace: team-${i % queues}
        labels: {class: medium}
        annotations: {ctrlsim.dev/run: 500ms}
      spec:
        queueName: jobs
        priority: 100
        podSets:
          - name: main
            count: 1
            template:
              spec:
                restartPolicy: Never
                containers: [{name: job, image: job, resources: {requests: {cpu: "5"}}}]
  - at: 1200ms
    repeat: {count: "${large * queues}", every: "${duration('1200ms') / queues}"}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata:
        name: large-${i / queues}
        namespace: team-${i % queues}
        labels: {class: large}
        annotations: {ctrlsim.dev/run: 1s}
      spec:
        queueName: jobs
        priority: 200
        podSets:
          - name: main
            count: 1
            template:
              spec:
                restartPolicy: Never
                containers: [{name: job, image: job, resources: {requests: {cpu: "20"}}}]

measures:
  finished:
    count:
      kind: Workload
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Finished' && c.status == 'True')
  cpus:
    sum:
      kind: Workload
      where: >-
        self.?status.?admission.hasValue() &&
        !self.status.conditions.exists(c, c.type == 'Finished' && c.status == 'True')
      of: self.status.admission.podSetAssignments[0].resourceUsage.cpu
  preempted:
    changed:
      kind: Workload
      where: >-
        self.?status.?conditions.orValue([]).exists(c, c.type == 'Preempted' && c.status == 'True') &&
        !old.?status.?conditions.orValue([]).exists(c, c.type == 'Preempted' && c.status == 'True')

  # The longest wait for a first admission.
  smallWait: {wait: {kind: Workload, selector: class=small, until: &admitted "self.?status.?admission.hasValue()"}}
  mediumWait: {wait: {kind: Workload, selector: class=medium, until: *admitted}}
  largeWait: {wait: {kind: Workload, selector: class=large, until: *admitted}}

  # The mean wait for the last admission, which is the figure that Kueue publishes.
  smallMean:
    sum:
      kind: Workload
      selector: class=small
      where: *admitted
      of: >-
        (timestamp(self.status.conditions.filter(c, c.type == 'Admitted')[0].lastTransitionTime) -
        timestamp(self.metadata.creationTimestamp)) / (small * queues)
  mediumMean:
    sum:
      kind: Workload
      selector: class=medium
      where: *admitted
      of: >-
        (timestamp(self.status.conditions.filter(c, c.type == 'Admitted')[0].lastTransitionTime) -
        timestamp(self.metadata.creationTimestamp)) / (medium * queues)
  largeMean:
    sum:
      kind: Workload
      selector: class=large
      where: *admitted
      of: >-
        (timestamp(self.status.conditions.filter(c, c.type == 'Admitted')[0].lastTransitionTime) -
        timestamp(self.metadata.creationTimestamp)) / (large * queues)
show: [smallMean, mediumMean, largeMean, preempted]

converged: finished == (small + medium + large) * queues
invariants:
  within-quota: cpus <= 20 * queues
# The bounds that Kueue's own test sets for the whole load.
expect:
  done-in-time: convergence <= duration('425s')
  small-in-time: smallMean <= duration('260s')
  medium-in-time: mediumMean <= duration('90s')
  large-in-time: largeMean <= duration('11s')
