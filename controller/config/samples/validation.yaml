apiVersion: ctrlsim.dev/v1alpha1
kind: HostedCluster
metadata:
  name: sample
  namespace: default
spec:
  subscriptionID: 00000000-0000-0000-0000-000000000000
  resourceGroup: sample
  identities: [control-plane]
---
apiVersion: ctrlsim.dev/v1alpha1
kind: NodePool
metadata:
  name: sample-workers
  namespace: default
spec:
  cluster: sample
  identities: [kubelet]
