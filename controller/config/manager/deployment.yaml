apiVersion: apps/v1
kind: Deployment
metadata:
  name: ctrlsim-manager
  namespace: ctrlsim-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: ctrlsim-manager}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ctrlsim-manager}
    spec:
      serviceAccountName: ctrlsim-manager
      # Longer than the 30 s that the manager gives its reconcilers to stop.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ctrlsim-manager}
      containers:
        - name: manager
          image: ctrlsim-manager:dev
          args: [--config=/etc/ctrlsim/config.yaml]
          envFrom:
            - secretRef: {name: ctrlsim-cloud-credentials, optional: true}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 15
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ctrlsim, readOnly: true}
      volumes:
        - name: config
          configMap: {name: ctrlsim-config}
