apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: preemption
description: >-
  Research borrows all of production's idle quota. Production takes it back, an
  urgent job displaces research's own, and the manager is killed on the way.
system: kueue
duration: 3h

timeline:
  - at: 0s
    apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: standard}}
  - at: 0s
    repeat: {count: 2}
    apply:
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: "${['research', 'production'][i]}"}
        spec:
          cohortName: company
          namespaceSelector: {}
          preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
          resourceGroups:
            - coveredResources: [cpu]
              flavors: [{name: standard, resources: [{name: cpu, nominalQuota: 8}]}]
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: jobs, namespace: "${['research', 'production'][i]}"}
        spec: {clusterQueue: "${['research', 'production'][i]}"}

  # Each job takes 2 of the cohort's 16 CPUs, so eight run and two wait.
  - at: 10s
    repeat: {count: 10, every: 2s}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata: {name: "training-${i}", namespace: research, annotations: {ctrlsim.dev/run: 1h}}
      spec: &job
        queueName: jobs
        priority: 10
        podSets:
          - name: main
            count: 1
            template:
              spec:
                restartPolicy: Never
                containers: [{name: job, image: job, resources: {requests: {cpu: "2"}}}]
  - at: 5m
    repeat: {count: 4, every: 2s}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata: {name: "report-${i}", namespace: production, annotations: {ctrlsim.dev/run: 20m}}
      spec: *job
  - at: 9m50s
    restart: {down: 30s}
  - at: 10m
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata: {name: urgent, namespace: research, annotations: {ctrlsim.dev/run: 5m}}
      spec: {<<: *job, priority: 100}

measures:
  running:
    count:
      kind: Workload
      where: >-
        self.?status.?admission.hasValue() &&
        !self.status.conditions.exists(c, c.type == 'Finished' && c.status == 'True')
  finished:
    count:
      kind: Workload
      where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Finished' && c.status == 'True')
  preempted:
    changed:
      kind: Workload
      where: >-
        self.?status.?conditions.orValue([]).exists(c, c.type == 'Preempted' && c.status == 'True') &&
        !old.?status.?conditions.orValue([]).exists(c, c.type == 'Preempted' && c.status == 'True')
      by: self.status.conditions.filter(c, c.type == 'Preempted')[0].reason
  productionWait:
    wait: {kind: Workload, namespace: production, until: "self.?status.?admission.hasValue()"}
  urgentWait:
    wait: {kind: Workload, namespace: research, name: urgent, until: "self.?status.?admission.hasValue()"}
show: [preempted, productionWait, urgentWait]

converged: finished == 15
invariants:
  within-quota: running <= 8
expect:
  borrowed: at(running, duration('4m')) == 8
  reclaimed: preempted[?'InCohortReclamation'].orValue(0) == 4
  displaced: preempted[?'InClusterQueue'].orValue(0) == 1
  production-is-prompt: productionWait < duration('5s')
  urgent-waits-only-for-the-restart: urgentWait < duration('30s')
