---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-autoscaler
rules:
- apiGroups:
  - ""
  resourceNames:
  - ctrlsim-system
  resources:
  - namespaces
  verbs:
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ctrlsim-autoscaler
  namespace: ctrlsim-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - services
  verbs:
  - create
  - delete
  - list
  - update
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - delete
  - list
  - update
  - watch
- apiGroups:
  - ctrlsim.dev
  resources:
  - autoscalers
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ctrlsim.dev
  resources:
  - autoscalers/finalizers
  verbs:
  - update
- apiGroups:
  - ctrlsim.dev
  resources:
  - autoscalers/status
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
