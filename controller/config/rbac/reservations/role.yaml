---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-reservations
rules:
- apiGroups:
  - ctrlsim.dev
  resources:
  - hypervisors
  verbs:
  - list
  - watch
- apiGroups:
  - ctrlsim.dev
  resources:
  - hypervisors/status
  - reservations/status
  verbs:
  - patch
- apiGroups:
  - ctrlsim.dev
  resources:
  - reservations
  verbs:
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ctrlsim-reservations
  namespace: default
rules:
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
