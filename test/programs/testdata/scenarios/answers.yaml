apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: answers
description: A program runs commands in a pod, calls it and reads logs. Rules crash and probe another program.
duration: 20m
programs:
  visitor: {dir: ../visitor, image: visitor}
  peer: {dir: ../peer, image: peer}
cluster:
  pods:
    - selector: app=db
      exec: [{command: psql, stdin: select 1, stdout: "1", stderr: warning, exitCode: 2, latency: 12s}]
      http: [{path: /role, body: "${self.metadata.name} leads"}]
      logs: accepting connections
    - selector: app=broken
      pull: {error: not found}
      http: [{optional: true}]
    - image: peer
      exec: [{command: check}]
      crash: {after: 10s, reason: OOMKilled, times: 1}
timeline:
  - at: 0s
    apply:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: visitor}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
        subjects: [{kind: ServiceAccount, name: default, namespace: default}]
      - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{name: a, port: 80}, {name: b, port: 8443}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: broken}, spec: {selector: {app: broken}, publishNotReadyAddresses: true, ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {containers: [{name: db, image: postgres}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: broken, labels: {app: broken}}, spec: {containers: [{name: db, image: postgres}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: peer}, spec: {containers: [{name: peer, image: peer, readinessProbe: {exec: {command: [check]}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: visitor}, spec: {containers: [{name: visitor, image: visitor}]}}
measures:
  commands: {calls: {service: pods, operation: exec, program: visitor}}
  heard:
    count:
      kind: ConfigMap
      name: heard
      where: >-
        ['spdy', 'websocket', 'both'].all(k, self.data[k] == '1|warning!command terminated with exit code 2') &&
        self.data.http == 'db leads' && self.data.https == 'db leads' && self.data.down.contains('connection refused') &&
        self.data.proxy == 'peer' && self.data.logs == 'accepting connections\n' && self.data.own == 'visitor is up\nstill up'
  recovered:
    count:
      kind: Pod
      name: peer
      where: self.?status.?containerStatuses.orValue([]).exists(c, c.ready && c.restartCount == 1 && c.lastState.terminated.reason == 'OOMKilled')
expect:
  answered: heard == 1 && commands == 3
  crashed: recovered == 1
