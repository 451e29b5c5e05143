apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ctrlsim-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ctrlsim-autoscaler
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ctrlsim-autoscaler
  namespace: ctrlsim-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ctrlsim-autoscaler
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
