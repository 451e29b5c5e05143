---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-health
rules:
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
  - list
  - update
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - list
  - update
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ctrlsim-health
  namespace: ctrlsim-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ctrlsim-health
  namespace: default
rules:
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
