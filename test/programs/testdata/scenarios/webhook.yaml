apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: webhook
description: Admission reaches the operator over verified TLS, through two renewals of its certificate.
duration: 2h
params: {service: webhook, guarded: [default]}
programs:
  operator: {dir: ../operator, image: example.com/operator, args: [--webhooks]}
timeline:
  - {at: 0s, apply: [{file: ../webhook.yaml}, {file: ../install.yaml}]}
  - at: 1m
    apply:
      - apiVersion: v1
        kind: Service
        metadata: {name: alias, namespace: ops}
        spec: {selector: {app: operator}, ports: [{port: 443, targetPort: 9443}]}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata: {name: label, annotations: {cert-manager.io/inject-ca-from: ops/webhook}}
        webhooks:
          - name: label.example.com
            sideEffects: None
            admissionReviewVersions: [v1]
            clientConfig: {service: {name: "${service}", namespace: ops, path: /label}}
            namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: "${guarded}"}]}
            rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  - at: 2m
    repeat: {count: 2, every: 100m}
    apply: {apiVersion: v1, kind: Pod, metadata: {name: "p${i}"}, spec: {containers: [{name: c, image: c}]}}
  - {at: 110m, delete: {kind: Pod, namespace: ops}}
measures:
  admitted: {count: {kind: Pod, namespace: default, where: "'admitted-by' in self.metadata.?annotations.orValue({})"}}
  ready: {sum: {kind: Deployment, of: "self.status.?readyReplicas.orValue(0)"}}
converged: admitted == 2 && ready == 1
variants:
  - {name: wrong-name, description: The certificate is not for this Service., params: {service: alias}, fails: [converged, "timeline[2]"]}
  - {name: blocks-own-pod, description: The webhook has to admit the pod that would serve it., params: {guarded: [default, ops]}, fails: [converged, manager-runs]}
