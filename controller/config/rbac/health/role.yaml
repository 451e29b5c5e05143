---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-health
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - ctrlsim.dev
  resources:
  - operatorstatuses
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - ctrlsim.dev
  resourceNames:
  - cluster
  resources:
  - operatorstatuses/status
  verbs:
  - patch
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
  name: ctrlsim-health
  namespace: ctrlsim-operand
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - update
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - update
