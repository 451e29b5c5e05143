apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.flaws.ctrlsim.dev}
spec:
  group: flaws.ctrlsim.dev
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, additionalProperties: {type: string}}
            status:
              type: object
              properties:
                phase: {type: string}
                level: {type: string}
                port: {type: string}
                ports: {type: array, items: {type: integer}}
                flags: {type: object, additionalProperties: {type: boolean}}
                conditions:
                  type: array
                  items: {type: object, properties: {type: {type: string}, status: {type: string}}}
