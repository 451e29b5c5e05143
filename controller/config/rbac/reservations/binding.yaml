apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ctrlsim-reservations
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ctrlsim-reservations
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ctrlsim-reservations
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ctrlsim-reservations
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
