apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.test.ctrlsim.dev}
spec:
  group: test.ctrlsim.dev
  names: {kind: Widget, plural: widgets, shortNames: [wd], categories: [things]}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}
    selectableFields: [{jsonPath: .spec.color}, {jsonPath: .spec.size}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!has(self.limit) || !has(self.size) || self.size <= self.limit", message: size is over the limit}
            properties:
              size: {type: integer, maximum: 100}
              limit: {type: integer}
              color: {type: string, default: red, enum: [red, green, blue]}
              serial: {type: string, maxLength: 8, pattern: "^[a-z]+$", x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
              ratio: {type: number}
              port: {x-kubernetes-int-or-string: true}
              since: {type: string, format: date-time}
              note: {type: string, nullable: true}
              tags: {type: object, additionalProperties: {type: string}}
              pinned: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              args: {type: array, maxItems: 3, items: {type: string}}
              zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, weight: {type: integer, default: 1}}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
              template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
          status:
            type: object
            properties:
              phase: {type: string, enum: [Up, Down]}
              size: {type: integer}
              selector: {type: string}
              seen: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, message: may not fall}]}
  - name: v1beta1
    served: true
    storage: false
    deprecated: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}, color: {type: string}, old: {type: string}}}
          status: {type: object, properties: {phase: {type: string}}}
  - {name: v1alpha1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.test.ctrlsim.dev}
spec:
  group: test.ctrlsim.dev
  names: {kind: Note, plural: notes}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: regions.test.ctrlsim.dev}
spec:
  group: test.ctrlsim.dev
  names: {kind: Region, plural: regions}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        x-kubernetes-validations: [{rule: "!self.metadata.name.startsWith('bad')", message: the name is bad}]
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 20}}}
          spec: {type: object, properties: {size: {type: integer}}}
          status: {type: object, default: {phase: Pending}, properties: {phase: {type: string}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gauges.test.ctrlsim.dev}
spec:
  group: test.ctrlsim.dev
  names: {kind: Gauge, plural: gauges}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {url: $hooks/convert, caBundle: $ca}}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {meters: {type: integer}}}}}}
  - name: v2
    served: true
    storage: false
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {length: {type: integer}}}}}}
