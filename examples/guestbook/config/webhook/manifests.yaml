---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: mutating-webhook-configuration
  annotations: {cert-manager.io/inject-ca-from: guestbook-system/guestbook-serving-cert}
webhooks:
- name: mguestbook-v1.kb.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: webhook-service, namespace: system, path: /mutate-webapp-example-com-v1-guestbook}
  failurePolicy: Fail
  rules:
  - {apiGroups: [webapp.example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [guestbooks]}
  sideEffects: None
