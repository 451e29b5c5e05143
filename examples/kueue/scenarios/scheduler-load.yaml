apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: scheduler-load
description: The load of Kueue's own scheduler performance test, 15,000 Workloads in three classes.
extends: install.yaml
# Kueue's client makes 50 requests a second, and a Workload takes several.
duration: ${duration('5m') + workloads * duration('200ms')}
params:
  cohorts: 5
  queuesPerCohort: 6
  # Workloads for each queue.
  small: 350
  medium: 100
  large: 50
  queues: ${cohorts * queuesPerCohort}
  workloads: ${(small + medium + large) * queues}

timeline:
  - at: 3m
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
  - at: 4m0.1s
    repeat: {count: "${small * queues}", every: "${duration('100ms') / queues}"}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata:
        name: small-${i / queues}
        namespace: team-${i % queues}
        labels: {class: small}
        annotations: {example.com/run: 200ms}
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
  - at: 4m0.5s
    repeat: {count: "${medium * queues}", every: "${duration('500ms') / queues}"}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata:
        name: medium-${i / queues}
        namespace: team-${i % queues}
        labels: {class: medium}
        annotations: {example.com/run: 500ms}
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
  - at: 4m1.2s
    repeat: {count: "${large * queues}", every: "${duration('1200ms') / queues}"}
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: Workload
      metadata:
        name: large-${i / queues}
        namespace: team-${i % queues}
        labels: {class: large}
        annotations: {example.com/run: 1s}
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

# These play the jobs. A reaction cannot be called off, so the first only notes
# which attempt has had its time, and the second ends the job if it is still on that one.
reactions:
  # Kueue's own test has no leader election. As it is shipped, Kueue renews its Lease through
  # the same rate limiter as all its other requests, and does not stay up under this load.
  - when:
      kind: ConfigMap
      namespace: kueue-system
      name: kueue-manager-config
      where: "self.data['controller_manager_config.yaml'].contains('leaderElect: true')"
    patch:
      kind: ConfigMap
      namespace: kueue-system
      name: kueue-manager-config
      merge:
        data:
          controller_manager_config.yaml: "${self.data['controller_manager_config.yaml'].replace('leaderElect: true', 'leaderElect: false')}"
  - when: {kind: Workload, where: "self.?status.?admission.hasValue()"}
    after: ${self.metadata.annotations['example.com/run']}
    patch:
      <<: &self {kind: Workload, namespace: "${self.metadata.namespace}", name: "${self.metadata.name}"}
      merge:
        metadata:
          annotations:
            example.com/ran: ${string(self.status.?schedulingStats.?evictions.orValue([]).map(e, e.count).sum())}
  - when:
      kind: Workload
      where: >-
        self.?status.?admission.hasValue() &&
        self.metadata.annotations[?'example.com/ran'].orValue('') ==
          string(self.status.?schedulingStats.?evictions.orValue([]).map(e, e.count).sum())
    patch:
      <<: *self
      subresource: status
      merge:
        status:
          conditions: >-
            ${self.status.conditions + [{
              'type': 'Finished', 'status': 'True', 'reason': 'Succeeded', 'message': 'The job has ended',
              'lastTransitionTime': self.status.conditions.filter(c, c.type == 'Admitted')[0].lastTransitionTime}]}
  # An evicted job stops at once, and gives back its quota.
  - when:
      kind: Workload
      where: >-
        self.?status.?admission.hasValue() &&
        self.status.conditions.exists(c, c.type == 'Evicted' && c.status == 'True') &&
        !self.status.conditions.exists(c, c.type == 'Finished')
    patch:
      <<: *self
      subresource: status
      merge:
        status:
          admission: null
          conditions: >-
            ${self.status.conditions.map(c, !(c.type in ['QuotaReserved', 'Admitted']) ? dyn(c) : dyn({
              'type': c.type, 'status': 'False', 'reason': 'Pending', 'message': 'The job has stopped',
              'lastTransitionTime': c.lastTransitionTime}))}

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

  # The mean wait for the last admission.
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

converged: finished == workloads
invariants:
  within-quota: cpus <= 20 * queues
expect:
  preempts: preempted > 0
