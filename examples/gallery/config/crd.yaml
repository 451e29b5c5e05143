apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.gallery.ctrlsim.dev
spec:
  group: gallery.ctrlsim.dev
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, format: int32}
                size: {type: string}
                needs: {type: string}
            status:
              type: object
              properties:
                ready: {type: boolean}
                message: {type: string}
                lastSync: {type: string, format: date-time}
