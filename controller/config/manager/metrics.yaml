apiVersion: v1
kind: Service
metadata:
  name: ctrlsim-manager-metrics
  namespace: ctrlsim-system
  labels: {app.kubernetes.io/name: ctrlsim-manager}
spec:
  # Headless, since each replica has metrics of its own.
  clusterIP: None
  selector: {app.kubernetes.io/name: ctrlsim-manager}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
