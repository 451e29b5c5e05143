apiVersion: v1
kind: ServiceAccount
metadata: {name: gallery, namespace: gallery-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gallery}
rules:
  - {apiGroups: [gallery.ctrlsim.dev], resources: [widgets], verbs: [list, watch, update]}
  - {apiGroups: [gallery.ctrlsim.dev], resources: [widgets/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, delete]}
  # missing-verb depends on there being no list or watch here.
  - {apiGroups: [""], resources: [secrets], verbs: [get, update]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, delete]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gallery}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gallery}
subjects:
  - {kind: ServiceAccount, name: gallery, namespace: gallery-system}
