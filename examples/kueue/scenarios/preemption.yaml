apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: preemption
description: >-
  Research borrows all of production's idle quota. Production takes it back, an
  urgent Job displaces research's own, and the manager is killed on the way.
extends: install.yaml
duration: 45m
params: {quota: 8, reclaim: Any, urgentAt: 8m}

timeline:
  - at: 3m
    apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 100}
  - at: 3m
    repeat: {count: 2}
    apply:
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: "${['research', 'production'][i]}"}
        spec:
          cohortName: company
          namespaceSelector: {}
          preemption: {reclaimWithinCohort: "${reclaim}", withinClusterQueue: LowerPriority}
          resourceGroups:
            - coveredResources: [cpu]
              flavors: [{name: standard, resources: [{name: cpu, nominalQuota: "${quota}"}]}]
      - apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: jobs, namespace: "${['research', 'production'][i]}"}
        spec: {clusterQueue: "${['research', 'production'][i]}"}

  # Each Job takes 2 of the cohort's 16 CPUs, so eight run and two wait.
  # None says `suspend: true`: Kueue's webhook must add that.
  - at: 4m
    repeat: {count: 10, every: 2s}
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: "training-${i}", namespace: research, labels: &queued {kueue.x-k8s.io/queue-name: jobs}}
      spec:
        template:
          metadata: {labels: {app: job}, annotations: {ctrlsim.dev/run: 15m}}
          spec: &pod
            restartPolicy: Never
            containers: [{name: job, image: job, resources: {requests: {cpu: "2"}}}]
  - at: 6m
    repeat: {count: 4, every: 2s}
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: "report-${i}", namespace: production, labels: *queued}
      spec:
        template:
          metadata: {labels: {app: job}, annotations: {ctrlsim.dev/run: 8m}}
          spec: *pod

  # The manager dies as soon as its webhooks have let the urgent Job in.
  - at: ${urgentAt}
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: urgent, namespace: research, labels: {<<: *queued, kueue.x-k8s.io/priority-class: urgent}}
      spec:
        template:
          metadata: {labels: {app: job}, annotations: {ctrlsim.dev/run: 2m}}
          spec: *pod
  - at: 8m
    restart: {down: 30s}

measures:
  running:
    count:
      kind: Pod
      selector: app=job
      where: self.status.phase in ['Pending', 'Running'] && !has(self.metadata.deletionTimestamp)
  finished: {count: {kind: Job, where: "self.?status.?succeeded.orValue(0) == 1"}}
  preempted:
    changed:
      kind: Workload
      where: >-
        self.?status.?conditions.orValue([]).exists(c, c.type == 'Preempted' && c.status == 'True') &&
        !old.?status.?conditions.orValue([]).exists(c, c.type == 'Preempted' && c.status == 'True')
      by: self.status.conditions.filter(c, c.type == 'Preempted')[0].reason
  productionWait: {wait: {kind: Job, namespace: production, until: "!self.spec.suspend"}}
  urgentWait: {wait: {kind: Job, namespace: research, name: urgent, until: "!self.spec.suspend"}}
show: [preempted, productionWait, urgentWait]

converged: finished == 15
invariants:
  within-quota: running <= 8
expect:
  borrowed: at(running, duration('5m')) == 8
  reclaimed: preempted[?'InCohortReclamation'].orValue(0) == 4
  displaced: preempted[?'InClusterQueue'].orValue(0) == 1
  production-is-prompt: productionWait < duration('5s')
  urgent-waits-only-for-the-restart: urgentWait > duration('30s') && urgentWait < duration('1m')

variants:
  - name: no-reclaim
    description: Production may not take its quota back.
    params: {reclaim: Never}
    fails: [reclaimed, production-is-prompt]
  - name: oversold
    description: The queues promise more than the 16 CPUs that there are.
    params: {quota: 10}
    fails: [within-quota, borrowed]
  - name: while-down
    description: The urgent Job arrives while no webhook answers, and is refused.
    params: {urgentAt: 8m10s}
    fails: ["timeline[6]", converged, displaced, urgent-waits-only-for-the-restart]
