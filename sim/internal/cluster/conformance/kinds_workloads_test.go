//go:build envtest

package conformance

import "slices"

const (
	webPods     = "selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {" + oneContainer + "}}"
	taskPods    = "template: {spec: {restartPolicy: Never, " + oneContainer + "}}"
	otherImage  = "template: {spec: {containers: [{name: c, image: 'app:2'}]}}"
	otherLabels = "selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}}"
	someStorage = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
)

// workloadTrial adds to a trial what all kinds that keep pods running share.
func workloadTrial(k kindTrial) {
	k.least = "spec: {" + webPods + "}"
	k.taken = append(k.taken, inSpec("template: {spec: {"+richPod+"}}")...)
	k.refused = append(k.refused, inSpec("selector: null", "selector: {matchLabels: null}", "selector: {matchLabels: {app: db}}", "minReadySeconds: -1",
		"template: {metadata: {labels: {a: 'b c'}}}", "template: {spec: {restartPolicy: Never}}", "template: {spec: {containers: [{name: c}]}}",
		"template: {spec: {activeDeadlineSeconds: 1}}")...)
	k.frozen = append(k.frozen, inSpec(otherLabels)...)
	k.changes = slices.Concat(k.changes, inSpec(otherImage, "minReadySeconds: 1"), []string{"metadata: {labels: {a: b}}", "metadata: {annotations: {a: b}}"})
	k.add()
}

func init() {
	counts, badCounts := []string{"replicas: 2, readyReplicas: 1"}, []string{"readyReplicas: 1", "replicas: 1, availableReplicas: 1"}
	workloadTrial(kindTrial{
		kind: "Deployment", path: deployments,
		taken: inSpec("strategy: {type: Recreate}", "strategy: {rollingUpdate: {maxSurge: 0}}"),
		refused: inSpec("replicas: -1", "strategy: {type: Recreate, rollingUpdate: {}}", "strategy: {type: Other}", "minReadySeconds: 600",
			"strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}", "strategy: {rollingUpdate: {maxUnavailable: 101%}}", "strategy: {rollingUpdate: {maxSurge: '1'}}"),
		frozen: inSpec("strategy: {type: Recreate}"), changes: inSpec("replicas: 3", "replicas: null"), statuses: counts, badStatuses: badCounts,
	})
	workloadTrial(kindTrial{kind: "ReplicaSet", path: inNamespace("apps/v1", "replicasets"), statuses: counts, badStatuses: badCounts})
	claims := "volumeClaimTemplates: [{metadata: {name: data}, spec: {" + someStorage + "}}]"
	workloadTrial(kindTrial{
		kind: "StatefulSet", path: inNamespace("apps/v1", "statefulsets"),
		taken: inSpec("updateStrategy: {type: OnDelete}", "updateStrategy: {type: RollingUpdate}", "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}",
			claims+", template: {spec: {containers: [{name: c, image: a, volumeMounts: [{name: data, mountPath: /a}]}]}}"),
		refused: inSpec("podManagementPolicy: Other", "updateStrategy: {type: OnDelete, rollingUpdate: {}}", "serviceName: a.b", "volumeClaimTemplates: [{metadata: {name: data}}]"),
		frozen:  inSpec(claims, "serviceName: other", "podManagementPolicy: Parallel"),
		changes: inSpec("replicas: 3", "revisionHistoryLimit: 1", "ordinals: {start: 1}"), statuses: counts, badStatuses: badCounts,
	})
	workloadTrial(kindTrial{
		kind: "DaemonSet", path: inNamespace("apps/v1", "daemonsets"),
		taken:   inSpec("updateStrategy: {type: OnDelete}"),
		refused: inSpec("updateStrategy: {rollingUpdate: {maxSurge: 1}}", "updateStrategy: {rollingUpdate: {maxUnavailable: 0}}"),
		changes: []string{"metadata: {annotations: null}"},
	})
	kindTrial{
		kind: "Job", path: inNamespace("batch/v1", "jobs"), least: "spec: {" + taskPods + "}",
		taken: append(inSpec("parallelism: 2", "completions: 2, completionMode: Indexed, backoffLimitPerIndex: 1", "template: {metadata: {labels: {app: web}}}",
			"manualSelector: true, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}",
			"podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"), "metadata: {labels: {own: label}}"),
		refused: append(inSpec("template: {spec: {restartPolicy: null}}", "backoffLimit: -1", "completionMode: Indexed, parallelism: 2", "manualSelector: true",
			"selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}", "template: {metadata: {labels: {job-name: other}}}"),
			"metadata: {name: a-name-that-is-too-long-for-the-label-that-each-of-its-pods-would-get}"),
		frozen:   inSpec(otherImage, "completions: 2", "template: {spec: {nodeSelector: {a: b}}}", "managedBy: example.com/queue"),
		changes:  inSpec("parallelism: 2, backoffLimit: 1, ttlSecondsAfterFinished: 1", "suspend: true", "template: {spec: {nodeSelector: {a: b}}}"),
		statuses: []string{"active: 1"}, badStatuses: []string{"failed: -1"},
	}.add()
	kindTrial{
		kind: "CronJob", path: inNamespace("batch/v1", "cronjobs"), least: "spec: {schedule: '@hourly', jobTemplate: {spec: {" + taskPods + "}}}",
		taken: inSpec("schedule: '*/5 1-3 * * MON', timeZone: Asia/Tokyo"),
		refused: append(inSpec("schedule: ''", "schedule: '* * * * * *'", "schedule: 'TZ=UTC * * * * *'", "timeZone: Mars/Base", "concurrencyPolicy: Other",
			"jobTemplate: {spec: {template: {spec: {restartPolicy: Always}}}}"), "metadata: {name: a-name-that-leaves-no-room-for-the-suffix-of-its-jobs}"),
		changes: inSpec("suspend: true", "jobTemplate: {spec: {"+otherImage+"}}"),
	}.add()
	add("kinds: Deployment with a dot in its name", func(c *pair) {
		c.do(201, "POST", deployments, "{metadata: {name: a.b}, spec: {"+webPods+"}}")
	}).differs = "Both take it. The simulator sends no warnings about the contents of built-in kinds."
	add("kinds: StatefulSet loses its maxUnavailable", func(c *pair) {
		c.do(201, "POST", inNamespace("apps/v1", "statefulsets"), "{metadata: {name: a}, spec: {updateStrategy: {rollingUpdate: {partition: 0, maxUnavailable: 2}}, "+webPods+"}}")
	})
	add("kinds: Job is called complete with no times and no earlier condition", func(c *pair) {
		jobs := inNamespace("batch/v1", "jobs")
		c.do(201, "POST", jobs, "{metadata: {name: a}, spec: {"+taskPods+"}}")
		c.do(422, "MERGE", jobs+"/a/status", "{status: {conditions: [{type: Complete, status: 'True'}]}}")
		c.do(422, "MERGE", jobs+"/a/status", "{status: {startTime: '2019-01-01T00:00:00Z', conditions: [{type: Failed, status: 'True'}]}}")
		c.do(200, "MERGE", jobs+"/a/status", "{status: {failed: 1, startTime: '2019-01-01T00:00:00Z', conditions: [{type: FailureTarget, status: 'True'}, {type: Failed, status: 'True'}]}}")
		c.do(422, "MERGE", jobs+"/a/status", "{status: {failed: 0, conditions: null}}")
	})
	for _, k := range []kindTrial{
		{kind: "ReplicationController", path: namespace + "/replicationcontrollers", least: "spec: {template: {metadata: {labels: {app: web}}, spec: {" + oneContainer + "}}}",
			refused: inSpec("template: null", "replicas: -1", "selector: {app: other}")},
		{kind: "PodTemplate", path: namespace + "/podtemplates", least: taskPods, changes: []string{otherImage}},
		{kind: "ControllerRevision", path: inNamespace("apps/v1", "controllerrevisions"), least: "data: {a: b}", frozen: []string{"data: {a: c}"}, changes: []string{"revision: 2"}},
		{
			kind: "PodDisruptionBudget", path: inNamespace("policy/v1", "poddisruptionbudgets"), least: "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}",
			refused: inSpec("maxUnavailable: 1", "minAvailable: 101%", "minAvailable: '1'", "minAvailable: -1", "unhealthyPodEvictionPolicy: Other"),
			changes: inSpec("minAvailable: 50%"),
		},
		{
			kind: "HorizontalPodAutoscaler", path: inNamespace("autoscaling/v2", "horizontalpodautoscalers"),
			least:   "spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}",
			taken:   inSpec("behavior: {}", "behavior: {scaleDown: {stabilizationWindowSeconds: 60}}"),
			refused: inSpec("minReplicas: 4", "maxReplicas: 0", "scaleTargetRef: {name: ''}", "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization}}}]"),
			changes: inSpec("maxReplicas: 4"),
		},
	} {
		k.add()
	}
}
