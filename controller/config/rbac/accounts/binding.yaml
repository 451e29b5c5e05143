apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ctrlsim-accounts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ctrlsim-accounts
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ctrlsim-accounts
  namespace: ctrlsim-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ctrlsim-accounts
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
