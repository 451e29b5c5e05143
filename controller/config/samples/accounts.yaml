# With working credentials this creates real AWS accounts. Set the email to a
# mailbox of your own, and then raise the limit, which counts every account of
# the organization.
apiVersion: v1
kind: ConfigMap
metadata:
  name: account-limit
  namespace: ctrlsim-system
data:
  limit: "0"
---
apiVersion: ctrlsim.dev/v1alpha1
kind: AccountPool
metadata:
  name: main
  namespace: default
spec:
  size: 3
  email: aws@example.com
---
apiVersion: ctrlsim.dev/v1alpha1
kind: AccountClaim
metadata:
  name: team-a
  namespace: default
spec:
  pool: main
