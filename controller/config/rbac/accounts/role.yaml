---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-accounts
rules:
- apiGroups:
  - ctrlsim.dev
  resources:
  - accountclaims
  - accountpools
  verbs:
  - list
  - watch
- apiGroups:
  - ctrlsim.dev
  resources:
  - accountclaims/status
  - accountpools/status
  - accounts/status
  verbs:
  - update
- apiGroups:
  - ctrlsim.dev
  resources:
  - accounts
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ctrlsim-accounts
  namespace: ctrlsim-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - account-limit
  resources:
  - configmaps
  verbs:
  - get
