---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [create, get, list, update, watch]}
- {apiGroups: [webapp.example.com], resources: [guestbooks], verbs: [get, list, watch]}
- {apiGroups: [webapp.example.com], resources: [guestbooks/status, guestbooks/finalizers], verbs: [update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
