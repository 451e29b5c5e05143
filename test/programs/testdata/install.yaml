apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: ops}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operator}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets, events], verbs: ["*"]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: ops}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ops}
data: {colour: red}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: ops}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: operator
      containers:
        - name: manager
          image: example.com/operator:v1
          command: [/manager]
          args: [--leader-elect]
          env: [{name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
          ports: [{name: webhook, containerPort: 9443}]
          readinessProbe: {httpGet: {path: /readyz, port: 8081}}
          livenessProbe: {httpGet: {path: /healthz, port: 8081}, periodSeconds: 20}
          volumeMounts:
            - {name: settings, mountPath: /etc/operator}
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: certificate, secret: {secretName: webhook, optional: true}}
