//go:build envtest

package conformance

import "slices"

const (
	oneContainer = "containers: [{name: c, image: 'app:1'}]"
	mustHold     = "requiredDuringSchedulingIgnoredDuringExecution"
	// richPod has a field of each kind that gets a default.
	richPod = `serviceAccount: default, hostNetwork: true,
	  initContainers: [{name: i, image: "registry:5000/init"}, {name: s, image: "side:latest", restartPolicy: Always, readinessProbe: {grpc: {port: 1}}}],
	  containers: [{name: c, image: "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", ports: [{containerPort: 80}],
	    env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}],
	    resources: {limits: {cpu: "0.0001", memory: 1024Mi}}, livenessProbe: {httpGet: {port: 80}}, startupProbe: {exec: {command: [a]}},
	    lifecycle: {preStop: {httpGet: {port: 80}}}}],
	  volumes: [{name: a}, {name: b, secret: {secretName: s}}, {name: c, configMap: {name: m}}, {name: d, hostPath: {path: /a}},
	    {name: e, downwardAPI: {items: [{path: p, fieldRef: {fieldPath: metadata.name}}]}},
	    {name: f, projected: {sources: [{serviceAccountToken: {path: t}}]}},
	    {name: g, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]`
)

func inContainer(texts ...string) []string {
	return framed("spec: {containers: [{name: c, image: 'app:1', %}]}", texts...)
}

func init() {
	kindTrial{
		kind: "Pod", path: pods, least: "spec: {automountServiceAccountToken: false, " + oneContainer + "}",
		taken: slices.Concat(
			inSpec(richPod, "automountServiceAccountToken: null", "schedulingGates: [{name: wait}]", "priorityClassName: system-node-critical",
				"tolerations: [{operator: Exists}]", "terminationGracePeriodSeconds: 0, restartPolicy: Never, nodeName: n1"),
			inContainer("resources: {limits: {cpu: 1, memory: 1Gi}}", "resources: {requests: {cpu: 1}}", "resources: {limits: {example.com/gpu: 1}}")),
		refused: slices.Concat(
			inSpec("containers: []", "containers: [{name: C, image: a}]", "containers: [{name: c}]", "initContainers: [{name: c, image: a}]",
				"initContainers: [{name: i, image: a, readinessProbe: {tcpSocket: {port: 1}}}]", "restartPolicy: Sometimes", "dnsPolicy: None",
				"volumes: [{name: a}, {name: a}]", "volumes: [{name: a.b}]", "volumes: [{name: a, secret: {}}]", "volumes: [{name: a, configMap: {name: m, defaultMode: 644}}]",
				"volumes: [{name: a, emptyDir: {}, configMap: {name: m}}]", "volumes: [{name: a, persistentVolumeClaim: {}}]",
				"nodeSelector: {a: 'b c'}", "hostname: a.b", "activeDeadlineSeconds: 0", "nodeName: n1, schedulingGates: [{name: wait}]",
				"tolerations: [{value: a}]", "tolerations: [{key: a, tolerationSeconds: 1}]", "tolerations: [{key: a, operator: Exists, value: b}]",
				"affinity: {nodeAffinity: {"+mustHold+": {nodeSelectorTerms: []}}}",
				"affinity: {nodeAffinity: {"+mustHold+": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}",
				"affinity: {podAntiAffinity: {"+mustHold+": [{labelSelector: {}}]}}",
				"topologySpreadConstraints: [{labelSelector: {}}]"),
			inContainer("ports: [{containerPort: 0}]", "ports: [{containerPort: 70000}]", "ports: [{containerPort: 1, name: much-too-long-a-name}]",
				"ports: [{containerPort: 1, name: a}, {containerPort: 2, name: a}]", "ports: [{containerPort: 1, protocol: tcp}]",
				"env: [{name: 'a=b'}]", "env: [{name: A, value: b, valueFrom: {secretKeyRef: {name: s, key: k}}}]", "env: [{name: A, valueFrom: {secretKeyRef: {}}}]",
				"env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nonsense}}}]", "envFrom: [{}]", "envFrom: [{secretRef: {}}]",
				"volumeMounts: [{name: absent, mountPath: /a}]", "imagePullPolicy: Sometimes", "securityContext: {privileged: true, allowPrivilegeEscalation: false}",
				"resources: {requests: {cpu: 2}, limits: {cpu: 1}}", "resources: {requests: {gpu: 1}}", "resources: {requests: {example.com/gpu: 1}}", "resources: {requests: {cpu: -1}}",
				"livenessProbe: {}", "livenessProbe: {tcpSocket: {port: 1}, successThreshold: 2}", "readinessProbe: {httpGet: {port: 0}}",
				"readinessProbe: {exec: {command: [a]}, tcpSocket: {port: 1}}"),
			[]string{"spec: {volumes: [{name: a}], containers: [{name: c, image: a, volumeMounts: [{name: a, mountPath: /a}, {name: a, mountPath: /a, subPath: /b}]}]}"}),
		frozen: slices.Concat(inContainer("env: [{name: A}]", "resources: {requests: {cpu: 1}}"),
			inSpec("nodeName: n1", "nodeSelector: {a: b}", "schedulingGates: [{name: late}]", "initContainers: [{name: i, image: a}]")),
		changes:  append(inSpec("containers: [{name: c, image: 'app:2'}]", "activeDeadlineSeconds: 5", "tolerations: []", "priority: null"), "metadata: {labels: {a: b}}"),
		statuses: []string{"phase: Running, podIP: 192.0.2.1", "qosClass: null"},
	}.add()

	add("kinds: Pod is refused by admission", func(c *pair) {
		for _, spec := range []string{"serviceAccountName: absent", "priorityClassName: absent", "priority: 5", "runtimeClassName: absent"} {
			c.do(403, "POST", pods, "{metadata: {name: a}, spec: {"+oneContainer+", "+spec+"}}")
		}
		c.do(403, "POST", pods, "{metadata: {generateName: a-}, spec: {"+oneContainer+", serviceAccountName: absent}}")
	})
	add("kinds: Pod takes after its ServiceAccount", func(c *pair) {
		c.do(201, "POST", namespace+"/serviceaccounts", "{metadata: {name: own}, automountServiceAccountToken: false, imagePullSecrets: [{name: pull}]}")
		c.do(201, "POST", pods, "{metadata: {name: a}, spec: {"+oneContainer+", serviceAccountName: own}}")
	})
	add("kinds: Pod obeys Pod Security", func(c *pair) {
		c.do(200, "MERGE", namespace, "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: privileged}}}")
		c.eventually(403, "POST", pods+"?dryRun=All", "{metadata: {name: a}, spec: {"+oneContainer+"}}")
		c.do(201, "POST", pods, `{metadata: {name: a}, spec: {securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
		  containers: [{name: c, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`)
	})
	add("kinds: Pod may be narrowed while it is gated", func(c *pair) {
		c.do(201, "POST", pods, "{metadata: {name: a}, spec: {"+oneContainer+", nodeSelector: {a: b}, schedulingGates: [{name: wait}]}}")
		c.do(422, "MERGE", pods+"/a", "{spec: {nodeSelector: {a: c}}}")
		c.do(200, "MERGE", pods+"/a", "{spec: {nodeSelector: {d: e}, schedulingGates: null}}")
	})
}

func init() {
	add("kinds: PodTemplate is validated in its network, users, hooks and files", func(c *pair) {
		for _, spec := range append(
			framed("containers: [{name: c, image: i}], %", "securityContext: {runAsUser: -1, fsGroup: -1, fsGroupChangePolicy: Other, seccompProfile: {type: Localhost}}",
				"hostAliases: [{ip: words, hostnames: [A_b]}]", "dnsPolicy: None, dnsConfig: {}", "dnsConfig: {nameservers: [words]}", "readinessGates: [{conditionType: 'a b'}]",
				"schedulingGates: [{name: a}, {name: a}]", "volumes: [{name: v, configMap: {name: a, items: [{path: /a}, {key: a, path: ../a}]}}]", "volumes: [{name: v, ephemeral: {}}]"),
			framed("hostNetwork: true, containers: [{name: c, image: i, %}]", "ports: [{containerPort: 1, hostPort: 2}]", "ports: [{containerPort: 1, hostPort: 1}, {containerPort: 1, hostPort: 1}]",
				"terminationMessagePolicy: Other", "securityContext: {runAsGroup: -1, seccompProfile: {}}", "lifecycle: {preStop: {}, postStart: {exec: {}}}")...) {
			c.do(422, "POST", namespace+"/podtemplates", "{metadata: {name: a}, template: {spec: {"+spec+"}}}")
		}
	})
}
