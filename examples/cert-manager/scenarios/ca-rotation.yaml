apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: ca-rotation
description: >-
  A CA is rotated while the API server refuses patches and the injector crashes.
  Each target must trust both CAs, and drop the old one once it has expired.
system: cainjector
duration: 1d
params:
  # Two self-signed certificates, as base64 of PEM. The old one expires at 12h.
  # Neither ends in padding, so oldCA + newCA is the bundle of both.
  oldCA: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJBRENCczZBREFnRUNBZ1VCQUFBQUFEQUZCZ01yWlhBd0RqRU1NQW9HQTFVRUF4TURiMnhrTUI0WERUSTEKTURFd01UQXdNREF3TUZvWERUSTJNREV3TVRFeU1EQXdNRm93RGpFTU1Bb0dBMVVFQXhNRGIyeGtNQ293QlFZRApLMlZ3QXlFQXlQRXFrcFRuREpTK2k3R1JrRzdnTDZ0elpIN1ZWK2J2T0o0dE5BdFlIbHlqTWpBd01BOEdBMVVkCkV3RUIvd1FGTUFNQkFmOHdIUVlEVlIwT0JCWUVGR2cyOUVUTG5IaE1GbE1QOXlCaVlHZm9BWFFCTUFVR0F5dGwKY0FOQkFKNzJvRWNWV2ZzYWg1dUJLNGIxRnBNRzhPL2d3QURIT2JtQ3YrbEJieU1JbkV6ai85NW1MakthdFRPUgo4OHdTbFV1NWdYNm9Ud1BUSXVMMWVwTWpUUVU9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  newCA: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJBRENCczZBREFnRUNBZ1VCQUFBQUFEQUZCZ01yWlhBd0RqRU1NQW9HQTFVRUF4TURibVYzTUI0WERUSTEKTURFd01UQXdNREF3TUZvWERUTTJNREV3TVRBd01EQXdNRm93RGpFTU1Bb0dBMVVFQXhNRGJtVjNNQ293QlFZRApLMlZ3QXlFQU5aR0ZQYnZZdXJZT3BuWlF3dFZTaDE5eE12ZUEwd2ZWbEFnR1Fvb3g2MGlqTWpBd01BOEdBMVVkCkV3RUIvd1FGTUFNQkFmOHdIUVlEVlIwT0JCWUVGRWp2cVhOeTVuRE5aczRvMFNudzBUb09JK2piTUFVR0F5dGwKY0FOQkFHN0k1MkF1d1B5dmZINVRESXozRWd5djNDL1JOUG5CSEVRL0hIVWsxYlFxZDQ0anNHOXhiTzFuYk1tNApZd2tRN2I2dStvVUhLKzgxdjVpRW9zbUtsUWM9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: shared-ca
          namespace: shop
          annotations: {cert-manager.io/allow-direct-injection: "true"}
        data: {ca.crt: "${oldCA}"}
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: serving, namespace: shop}
        spec: {secretName: serving-tls, dnsNames: [webhook.shop.svc], issuerRef: {name: shop}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata:
          name: shop
          annotations: {cert-manager.io/inject-ca-from-secret: shop/shared-ca}
        webhooks: &webhooks
          - name: orders.example.com
            admissionReviewVersions: [v1]
            sideEffects: None
            clientConfig: {service: {name: webhook, namespace: shop}}
            rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [orders], operations: [CREATE]}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata:
          name: shop
          annotations: {cert-manager.io/inject-ca-from: shop/serving}
        webhooks: *webhooks
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata:
          name: orders.example.com
          annotations: {cert-manager.io/inject-ca-from: shop/serving}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Order, plural: orders}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          conversion:
            strategy: Webhook
            webhook:
              conversionReviewVersions: [v1]
              clientConfig: {service: {name: webhook, namespace: shop}}

  - at: 1h
    fault: {verb: patch, error: 500, for: 1m}
  - at: 1h
    patch: {kind: Secret, namespace: shop, merge: {data: {ca.crt: "${newCA}"}}}
  - at: 1h1m
    fault: {verb: patch, crash: after, times: 1, down: 30s}

  # Nothing wakes the injector when a certificate expires, so it takes a restart.
  - at: 18h
    restart: {graceful: true}

# This plays cert-manager's issuer.
reactions:
  - when: {kind: Certificate}
    after: 5s
    apply:
      apiVersion: v1
      kind: Secret
      metadata:
        name: ${self.spec.secretName}
        namespace: ${self.metadata.namespace}
        annotations: {cert-manager.io/certificate-name: "${self.metadata.name}"}
      data: {ca.crt: "${oldCA}"}

# Each measure counts its targets by the bundle that they hold.
measures:
  validating:
    count: {kind: ValidatingWebhookConfiguration, by: &bundle "self.webhooks[0].clientConfig.?caBundle.orValue('')"}
  mutating:
    count: {kind: MutatingWebhookConfiguration, by: *bundle}
  conversion:
    count:
      kind: CustomResourceDefinition
      name: orders.example.com
      by: self.spec.conversion.webhook.clientConfig.?caBundle.orValue('')
  refused: {calls: {verb: patch, status: 500}}
show: [refused]

converged: "[validating, mutating, conversion].all(bundles, newCA in bundles)"
invariants:
  trusts-the-old-ca-while-it-is-valid: >-
    now > duration('12h') || [validating, mutating, conversion].all(bundles,
    oldCA in bundles || oldCA + newCA in bundles || '' in bundles && now < duration('1h'))
expect:
  trusts-the-old-ca-at-once: >-
    [at(validating, duration('10s')), at(mutating, duration('10s')), at(conversion, duration('10s'))]
    .all(bundles, oldCA in bundles)
  trusts-both-soon-after-the-outage: >-
    [at(validating, duration('1h3m')), at(mutating, duration('1h3m')), at(conversion, duration('1h3m'))]
    .all(bundles, oldCA + newCA in bundles)
  backs-off: refused < 60
