# A host's agent fills in its status. Until it has, the reservation finds no room.
apiVersion: ctrlsim.dev/v1alpha1
kind: Hypervisor
metadata:
  name: sample-host
spec:
  zone: east
---
apiVersion: ctrlsim.dev/v1alpha1
kind: Reservation
metadata:
  name: sample-slot
spec:
  zone: east
  resources: {memory: 64Gi, cpu: "8"}
