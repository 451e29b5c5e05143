# Valid objects for TestGeneratedObjects, which changes them one field at a time. They are stored on
# the real server that all cases share, so none may affect another namespace.
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}, binaryData: {c: eA==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/basic-auth, data: {username: eA==}, stringData: {other: b}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}, secrets: [{name: a}], imagePullSecrets: [{name: b}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: $ns-a}, spec: {finalizers: [example.com/a]}, status: {phase: Active}}
---
apiVersion: v1
kind: Endpoints
metadata: {name: a}
subsets: [{addresses: [{ip: 192.0.2.1, targetRef: {kind: Pod, name: a}}], notReadyAddresses: [{ip: 192.0.2.2}], ports: [{name: a, port: 80, protocol: UDP}]}]
---
{apiVersion: v1, kind: Event, metadata: {name: a}, involvedObject: {kind: Pod, namespace: $ns, name: a}, source: {component: a}, type: Normal}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: a}
regarding: {kind: Pod, namespace: $ns, name: a}
eventTime: "2002-01-01T00:00:00.000000Z"
series: {count: 3, lastObservedTime: "2002-01-02T00:00:00.000000Z"}
reportingController: example.com/a
reportingInstance: a
action: Try
reason: Tried
type: Normal
---
apiVersion: v1
kind: LimitRange
metadata: {name: a}
spec:
  limits:
    - {type: Container, min: {cpu: 1}, max: {cpu: 8}, default: {cpu: 4, example.com/chip: 1}, defaultRequest: {cpu: 2, example.com/chip: 1}, maxLimitRequestRatio: {cpu: 2}}
    - {type: Pod, max: {memory: 1Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: a}
spec:
  hard: {pods: 3, requests.cpu: 2, count/jobs.batch: 2, requests.example.com/chip: 1}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}, {scopeName: NotBestEffort, operator: Exists}]}
status: {hard: {pods: 3}, used: {pods: 1}}
---
apiVersion: v1
kind: Node
metadata: {name: $ns}
spec: {podCIDRs: [192.0.2.0/24], providerID: a, taints: [{key: a, value: b, effect: NoExecute}]}
status: {capacity: {cpu: 2, pods: 10}, allocatable: {cpu: 1}, addresses: [{type: InternalIP, address: 192.0.2.1}], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: $ns}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Delete
  csi: {driver: disks.example.com, volumeHandle: a, nodePublishSecretRef: {namespace: a, name: b}}
  claimRef: {namespace: a, name: b}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
status: {phase: Available}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $ns}, spec: {accessModes: [ReadOnlyMany], capacity: {storage: 1Gi}, persistentVolumeReclaimPolicy: Recycle, hostPath: {path: /a}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: $ns}
spec: {accessModes: [ReadWriteOncePod], capacity: {storage: 1Gi}, local: {path: /a}, nodeAffinity: {required: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: a}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  volumeMode: Block
  storageClassName: a
  selector: {matchLabels: {a: b}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
status: {phase: Bound, capacity: {storage: 1Gi}, allocatedResources: {storage: 1Gi}, allocatedResourceStatuses: {storage: NodeResizePending}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: {apiGroup: example.com, kind: Source, name: a}}}
---
apiVersion: v1
kind: Service
metadata: {name: a}
spec:
  type: LoadBalancer
  selector: {a: b}
  ports: [{name: a, port: 80, targetPort: web}]
  externalIPs: [192.0.2.1]
  loadBalancerSourceRanges: [192.0.2.0/24]
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
status: {loadBalancer: {ingress: [{ip: 192.0.2.1, ipMode: Proxy, ports: [{port: 80, protocol: TCP}]}, {hostname: a.example.com}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: ClusterIP, clusterIP: None, ipFamilyPolicy: PreferDualStack, selector: {a: b}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: ExternalName, externalName: a.example.com}}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  terminationGracePeriodSeconds: 20
  volumes: [{name: a, emptyDir: {sizeLimit: 1Gi}}, {name: b, persistentVolumeClaim: {claimName: a}}]
  resourceClaims: [{name: a, resourceClaimName: a}]
  initContainers: [{name: i, image: "a:1", restartPolicy: Always}]
  containers:
    - name: a
      image: "a:1"
      imagePullPolicy: Never
      ports: [{name: web, containerPort: 80}]
      env:
        - {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
        - {name: C, valueFrom: {secretKeyRef: {name: a, key: b}}}
      envFrom: [{configMapRef: {name: a}}]
      resources: {limits: {cpu: 2, example.com/chip: 1, hugepages-2Mi: 4Mi}, requests: {cpu: 1}, claims: [{name: a}]}
      resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
      volumeMounts: [{name: a, mountPath: /a, readOnly: true, mountPropagation: HostToContainer, recursiveReadOnly: Disabled}]
      volumeDevices: [{name: b, devicePath: /b}]
      livenessProbe: {httpGet: {port: web, httpHeaders: [{name: A, value: b}]}}
      readinessProbe: {tcpSocket: {port: 80}}
      lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 5}}}
      securityContext:
        allowPrivilegeEscalation: false
        procMount: Default
        capabilities: {add: [NET_ADMIN]}
        seccompProfile: {type: Localhost, localhostProfile: a}
        appArmorProfile: {type: Localhost, localhostProfile: a}
status:
  phase: Running
  podIPs: [{ip: 192.0.2.1}]
  hostIP: 192.0.2.2
  hostIPs: [{ip: 192.0.2.2}]
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: a, image: a, state: {running: {}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {c: d, x: z}}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  containers: [{name: a, image: a}]
  os: {name: linux}
  activeDeadlineSeconds: 60
  resources: {limits: {cpu: 2}}
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.1, hostnames: [a]}]
  readinessGates: [{conditionType: example.com/a}]
  schedulingGates: [{name: a}]
  tolerations: [{key: a, operator: Equal, value: b, effect: NoSchedule}, {key: b, operator: Exists}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, minDomains: 1, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {a: b}}, matchLabelKeys: [c]}
  securityContext:
    supplementalGroups: [1]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: Recursive
    sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]
    seccompProfile: {type: RuntimeDefault}
    appArmorProfile: {type: Unconfined}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}]}
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: In, values: [b]}]}}]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          podAffinityTerm: {topologyKey: a, namespaces: [a], namespaceSelector: {matchLabels: {a: b}}, labelSelector: {matchExpressions: [{key: a, operator: In, values: [b]}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  automountServiceAccountToken: false
  containers: [{name: a, image: a}]
  volumes:
    - {name: a, hostPath: {path: /a, type: Directory}}
    - {name: b, secret: {secretName: a, items: [{key: a, path: b}]}}
    - {name: c, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.labels}}, {path: b, resourceFieldRef: {containerName: a, resource: requests.memory}}]}}
    - {name: d, projected: {sources: [{configMap: {name: a, items: [{key: a, path: x}]}}, {secret: {name: a}}, {serviceAccountToken: {path: b}}]}}
    - {name: e, csi: {driver: disks.example.com, nodePublishSecretRef: {name: a}}}
    - {name: f, nfs: {server: a, path: /a}}
    - {name: g, ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
{apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: a}
spec: {selector: {a: b}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}
status: {replicas: 1}
---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: a}, revision: 1, data: {a: b}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a}
spec:
  selector: {matchLabels: {a: b}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}
status: {replicas: 1, collisionCount: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}
status: {replicas: 1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: a}
spec:
  selector: {matchLabels: {a: b}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}
status: {numberReady: 1, collisionCount: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a}
spec:
  selector: {matchLabels: {a: b}}
  serviceName: a
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}
status: {replicas: 1, collisionCount: 1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: a}
spec:
  completionMode: Indexed
  completions: 4
  backoffLimitPerIndex: 1
  maxFailedIndexes: 1
  podReplacementPolicy: Failed
  successPolicy: {rules: [{succeededIndexes: 0-1, succeededCount: 1}]}
  podFailurePolicy:
    rules: [{action: FailIndex, onExitCodes: {containerName: a, operator: In, values: [1, 3]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}
status: {startTime: "2002-01-01T00:00:00Z", active: 1, completedIndexes: "0", uncountedTerminatedPods: {succeeded: [a]}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {suspend: true, completionMode: NonIndexed, podReplacementPolicy: TerminatingOrFailed, template: {spec: {restartPolicy: OnFailure, containers: [{name: a, image: a}]}}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: a}
spec: {schedule: "0 * * * *", concurrencyPolicy: Forbid, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: a}
spec:
  maxReplicas: 3
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
    - {type: ContainerResource, containerResource: {name: memory, container: a, target: {type: AverageValue, averageValue: 1Gi}}}
    - {type: Pods, pods: {metric: {name: a}, target: {type: AverageValue, averageValue: 1}}}
    - {type: Object, object: {metric: {name: a}, describedObject: {kind: Service, name: a}, target: {type: Value, value: 1}}}
    - {type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}
  behavior: {scaleDown: {selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
status: {currentReplicas: 1, desiredReplicas: 1}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 1, selector: {matchLabels: {a: b}}}, status: {expectedPods: 1}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}, spec: {holderIdentity: a}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: a}
addressType: IPv4
ports: [{name: a, port: 80}]
endpoints: [{addresses: [192.0.2.1], hints: {forZones: [{name: a}], forNodes: [{name: a}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a}
spec:
  ingressClassName: a
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
  tls: [{hosts: [a.example.com], secretName: a}]
  rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}, {pathType: ImplementationSpecific, backend: {service: {name: a, port: {name: web}}}}]}}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: $ns}, spec: {controller: example.com/a, parameters: {apiGroup: example.com, kind: A, name: a, scope: Namespace, namespace: a}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: a}
spec: {policyTypes: [Ingress, Egress], ingress: [{ports: [{port: 80, endPort: 90}], from: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/25]}}, {podSelector: {matchLabels: {a: b}}}]}]}
---
{apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.77}, spec: {parentRef: {resource: services, namespace: a, name: a}}}
---
{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: $ns}, spec: {cidrs: ["2001:db8::/112"]}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $ns}, value: 5, preemptionPolicy: Never}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: $ns}, handler: a, overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, value: b}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{apiGroups: [a], resources: [b], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $ns}, rules: [{nonResourceURLs: [/a], verbs: [get]}], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: nobody}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $ns}, roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: ServiceAccount, namespace: $ns, name: a}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $ns}
webhooks:
  - name: a.example.com
    clientConfig: {service: {namespace: a, name: b, path: /a}}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], resources: [a], operations: [CREATE], scope: Cluster}]
    matchConditions: [{name: a, expression: "true"}]
    sideEffects: None
    reinvocationPolicy: IfNeeded
    admissionReviewVersions: [v1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $ns}
webhooks: [{name: a.example.com, clientConfig: {url: "https://a.invalid"}, sideEffects: NoneOnDryRun, failurePolicy: Ignore, admissionReviewVersions: [v1, v2]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $ns}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], resources: ["*"], operations: ["*"], resourceNames: [a]}]}
  variables: [{name: a, expression: "1"}]
  validations: [{expression: variables.a == 1, messageExpression: "'a'"}]
  auditAnnotations: [{key: a, valueExpression: "'a'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $ns}
spec: {policyName: absent, validationActions: [Warn, Audit], paramRef: {name: a, parameterNotFoundAction: Deny}, matchResources: {matchPolicy: Exact}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $ns}
provisioner: example.com/a
parameters: {a: b}
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: a, values: [b]}]}]
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: $ns}, spec: {volumeLifecycleModes: [Ephemeral], tokenRequests: [{audience: a}]}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: $ns}, spec: {drivers: [{name: disks.example.com, nodeID: a, topologyKeys: [a], allocatable: {count: 1}}]}}
---
{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: a}, storageClassName: a, capacity: 1Gi, nodeTopology: {matchLabels: {a: b}}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: $ns}
spec: {attacher: disks.example.com, nodeName: a, source: {persistentVolumeName: a}}
status: {attached: true, attachError: {message: a}}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: $ns}, driverName: disks.example.com, parameters: {a: b}}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: $ns}
spec:
  signerName: example.com/a
  usages: [client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBTDI1UzN0eGhlMy9lSDBlL3ppcApnNWlrWGd4azV6OGl6WVNDSThxTE5HbTZvQUF3QlFZREsyVndBMEVBSHhUczRSZUxLTjRiekdnQW5aaFd2RnNSCnhtMnIzNjRKR0IwU3NBYmRjbklveExKQmNFM0tNUTdtc0lmSFgzQ3NZS0syVDBEb2ppbm9WMzVyWU51eUJRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: $ns}
spec:
  priorityLevelConfiguration: {name: a}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: a, name: b}}, {kind: Group, group: {name: nobody}}]
      resourceRules: [{verbs: [get], apiGroups: [a], resources: [b], namespaces: [c]}]
      nonResourceRules: [{verbs: [get], nonResourceURLs: [/a]}]
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: $ns}, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {queues: 16}}}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: $ns}
spec: {selectors: [{cel: {expression: "device.driver == 'chips.example.com' && device.attributes['example.com'].size > 1"}}], config: [{opaque: {driver: chips.example.com, parameters: {a: b}}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: a}
spec:
  devices:
    requests:
      - {name: a, exactly: {deviceClassName: a, allocationMode: ExactCount}}
      - {name: b, firstAvailable: [{name: c, deviceClassName: a, allocationMode: All, selectors: [{cel: {expression: "device.capacity['a'].b.compareTo(quantity('1')) > 0"}}]}]}
    constraints: [{requests: [a, b/c], matchAttribute: example.com/size}]
    config: [{requests: [b], opaque: {driver: chips.example.com, parameters: {a: b}}}]
status:
  allocation: {devices: {results: [{request: a, driver: chips.example.com, pool: a, device: a}]}}
  reservedFor: [{resource: pods, name: a, uid: a}]
  devices: [{driver: chips.example.com, pool: a, device: a, networkData: {ips: [192.0.2.1/24]}}]
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: a}, spec: {metadata: {labels: {a: b}}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: $ns}
spec:
  driver: chips.example.com
  pool: {name: a/b, resourceSliceCount: 1}
  nodeName: a
  devices: [{name: a, attributes: {size: {int: 1}, example.com/release: {version: 1.0.0}}, capacity: {memory: {value: 1Gi}}}]
