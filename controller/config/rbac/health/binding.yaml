apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ctrlsim-health
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ctrlsim-health
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
