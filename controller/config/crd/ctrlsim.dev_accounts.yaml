---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: accounts.ctrlsim.dev
spec:
  group: ctrlsim.dev
  names:
    kind: Account
    listKind: AccountList
    plural: accounts
    singular: account
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.accountID
      name: ID
      type: string
    - jsonPath: .spec.claim.name
      name: Claim
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Account is one AWS account.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: AccountSpec describes an AWS account to create, or one that
              exists.
            properties:
              accountID:
                description: AccountID names an AWS account that exists already.
                pattern: ^[0-9]{12}$
                type: string
              claim:
                description: Claim is set by the controller when a claim takes the
                  account.
                properties:
                  name:
                    description: Name is the claim's name.
                    type: string
                  uid:
                    description: UID is the claim's UID.
                    type: string
                required:
                - name
                - uid
                type: object
              customerOwned:
                description: |-
                  CustomerOwned marks an account from outside the organization. It is never
                  created, closed or handed to a claim, and is Ready once it has an accountID.
                type: boolean
              email:
                description: |-
                  Email is the root user's address, which no other AWS account may have.
                  It is needed unless the account exists already.
                maxLength: 64
                type: string
            type: object
          status:
            description: AccountStatus is what the controller knows of an Account.
            properties:
              accountID:
                description: AccountID is the AWS account's number.
                type: string
              conditions:
                description: |-
                  Conditions holds Ready, whose reason says what the Account waits for or why it failed.
                  A deleted Account whose AWS account cannot be closed yet also has Closed.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              creation:
                description: Creation is absent unless the controller set out to create
                  the account.
                properties:
                  attemptTime:
                    description: AttemptTime is when the last request was about to
                      be sent.
                    format: date-time
                    type: string
                  attempts:
                    description: Attempts counts the requests that may have been sent.
                    format: int32
                    type: integer
                  name:
                    description: Name is the account's name at AWS, by which a request
                      can be found again.
                    type: string
                  requestID:
                    description: RequestID is AWS's name for the request, once it
                      is known.
                    type: string
                  settled:
                    description: Settled says that nothing more can come of any request.
                    type: boolean
                  startTime:
                    description: StartTime is when the Account began to provision.
                    format: date-time
                    type: string
                required:
                - attemptTime
                - attempts
                - name
                - startTime
                type: object
              failureTime:
                description: FailureTime is when the Account failed.
                format: date-time
                type: string
              state:
                description: State is absent until the Account starts to provision.
                enum:
                - Creating
                - Ready
                - Failed
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
