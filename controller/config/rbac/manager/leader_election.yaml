apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ctrlsim-leader-election
  namespace: ctrlsim-system
rules:
  # A create cannot be limited by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ctrlsim-manager]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ctrlsim-leader-election
  namespace: ctrlsim-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ctrlsim-leader-election
subjects:
  - kind: ServiceAccount
    name: ctrlsim-manager
    namespace: ctrlsim-system
