apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: beyond-the-actors
description: What the actors refuse, in a cluster that is given no Node at first.
duration: 5m
cluster: {controlPlane: real}
timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: legacy}
        spec:
          replicas: 2
          template:
            metadata: {labels: {app: legacy}}
            spec: {containers: [{name: main, image: legacy}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: picky}
        spec:
          podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [7]}}]}
          template:
            metadata: {annotations: {ctrlsim.dev/exit-code: "7"}}
            spec: {restartPolicy: Never, containers: [{name: main, image: picky}]}
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: legacy}
        spec: {scaleTargetRef: {apiVersion: v1, kind: ReplicationController, name: legacy}, minReplicas: 3, maxReplicas: 5}
  - at: 1m
    apply:
      - {apiVersion: v1, kind: Node, metadata: {name: small}, status: {allocatable: {pods: "1"}}}
  - at: 2m
    apply: {apiVersion: v1, kind: Pod, metadata: {name: idle}, spec: {containers: [{name: main, image: idle}]}}
  - at: 3m
    apply: {apiVersion: v1, kind: Pod, metadata: {name: urgent}, spec: {priorityClassName: system-node-critical, containers: [{name: main, image: urgent}]}}
  - {at: 0s, optional: true, fault: {kind: Pod, verb: create, error: 500}}
measures:
  legacy: {count: {kind: Pod, selector: {app: legacy}, where: "self.status.phase == 'Running' && self.spec.nodeName == 'ctrlsim-node'"}}
  judged: {count: {kind: Job, where: "self.status.?conditions.orValue([]).exists(c, c.reason == 'PodFailurePolicy')"}}
  blind: {count: {kind: HorizontalPodAutoscaler, where: "self.status.?conditions.orValue([]).exists(c, c.reason == 'FailedGetResourceMetric')"}}
  idle: {count: {kind: Pod, name: idle}}
  urgent: {count: {kind: Pod, name: urgent, where: "self.spec.?nodeName.orValue('') == 'small'"}}
expect:
  scales-to-the-least: legacy == 3
  has-no-metrics: blind == 1
  follows-the-failure-policy: judged == 1
  preempts: idle == 0 && urgent == 1
  is-not-under-test: writes == 0 && errors == 0
