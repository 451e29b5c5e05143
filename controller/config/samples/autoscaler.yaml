# A second instance, beside the default one that the controller creates.
apiVersion: ctrlsim.dev/v1alpha1
kind: Autoscaler
metadata:
  name: sample
  namespace: ctrlsim-system
spec:
  replicas: 2
  safetyMarginPercent: 25
