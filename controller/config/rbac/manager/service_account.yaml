apiVersion: v1
kind: ServiceAccount
metadata:
  name: ctrlsim-manager
  namespace: ctrlsim-system
