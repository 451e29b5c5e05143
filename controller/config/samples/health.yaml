# The two sources. The controller makes the OperatorStatus itself.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cloud-config
  namespace: ctrlsim-system
data:
  provider: azure
  region: eastus
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: trusted-ca-bundle
  namespace: ctrlsim-system
data:
  # A self-signed certificate whose key was not kept.
  ca-bundle.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBQDCB86ADAgECAhRYnY4R4a8WoYixBUKu0JJwZDxnsjAFBgMrZXAwFTETMBEG
    A1UEAwwKZXhhbXBsZS1jYTAgFw0yNjEyMjUxMjA5NTBaGA8yMTI2MTIwMTEyMDk1
    MFowFTETMBEGA1UEAwwKZXhhbXBsZS1jYTAqMAUGAytlcAMhAG/iC4+kVxdBJlQS
    yzYBd8xSJx+/+xldUkmFXCJznrrAo1MwUTAdBgNVHQ4EFgQUQdrHayCqygpaE7dI
    nGwQFVxR78wwHwYDVR0jBBgwFoAUQdrHayCqygpaE7dInGwQFVxR78wwDwYDVR0T
    AQH/BAUwAwEB/zAFBgMrZXADQQDeyCsL5kDyB+F3y74nAvP8PeZjl9Fu3l/l/clF
    hVlGMd4aCB4e9627ntw559MAK+5tGql0eigqfGD//3F+pdcI
    -----END CERTIFICATE-----
