apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: issuer, namespace: system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving-cert, namespace: system}
spec:
  dnsNames: [guestbook-webhook-service.guestbook-system.svc]
  issuerRef: {kind: Issuer, name: guestbook-issuer}
  secretName: webhook-server-cert
