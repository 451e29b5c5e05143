---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlsim-autoscaler
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - namespaces
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - ctrlsim-system
  resources:
  - namespaces
  verbs:
  - get
  - patch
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
  - autoscalers
  verbs:
  - list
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
  - update
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - delete
  - update
- apiGroups:
  - ctrlsim.dev
  resources:
  - autoscalers
  verbs:
  - create
  - get
  - patch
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
