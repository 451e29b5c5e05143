---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-validation
rules:
- apiGroups:
  - ctrlsim.dev
  resources:
  - hostedclusters
  - nodepools
  verbs:
  - list
  - watch
- apiGroups:
  - ctrlsim.dev
  resources:
  - hostedclusters/status
  - nodepools/status
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
