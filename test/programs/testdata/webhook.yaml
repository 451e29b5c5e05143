apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: ops}
spec: {selector: {app: operator}, ports: [{port: 443, targetPort: webhook}]}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self, namespace: ops}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: webhook, namespace: ops}
spec: {secretName: webhook, dnsNames: [webhook.ops.svc], issuerRef: {name: self}, duration: 1h}
