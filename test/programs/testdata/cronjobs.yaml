apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cronjobs.batch.example.com}
spec:
  group: batch.example.com
  scope: Namespaced
  names: {kind: CronJob, plural: cronjobs}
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
              required: [schedule, jobTemplate]
              properties:
                schedule: &text {type: string}
                jobsHistoryLimit: {type: integer, minimum: 0, default: 3}
                # Of a Job's schema, only what the scenario uses.
                jobTemplate:
                  type: object
                  properties:
                    metadata: {type: object}
                    spec:
                      type: object
                      properties:
                        template:
                          type: object
                          properties:
                            metadata: {type: object}
                            spec:
                              type: object
                              properties:
                                restartPolicy: *text
                                containers:
                                  type: array
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [name]
                                  items:
                                    type: object
                                    required: [name]
                                    properties: {name: *text, image: *text, args: {type: array, items: *text}, resources: {type: object}}
            status:
              type: object
              properties:
                lastScheduleTime: {type: string, format: date-time}
                active:
                  type: array
                  items:
                    type: object
                    x-kubernetes-map-type: atomic
                    properties: {apiVersion: *text, kind: *text, namespace: *text, name: *text, uid: *text, resourceVersion: *text}
