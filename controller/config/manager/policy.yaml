# The autoscaler's operands share a namespace with the manager's Deployment, its
# configuration and the account limit. A Role cannot grant by a name's prefix,
# so this policy keeps the manager's writes there to the operands.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ctrlsim-operands-only
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: ctrlsim-system}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps, services]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: by-the-manager
      expression: request.userInfo.username == 'system:serviceaccount:ctrlsim-system:ctrlsim-manager'
  validations:
    - expression: "(request.operation == 'DELETE' ? oldObject : object).metadata.name.startsWith('autoscaler-')"
      message: in its own namespace the manager may write only the autoscaler's operands
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ctrlsim-operands-only
spec:
  policyName: ctrlsim-operands-only
  validationActions: [Deny]
