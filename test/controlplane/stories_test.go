//go:build patched

package controlplane

import (
	"fmt"
	"strings"
)

// story is the life of one workload, in a namespace of its own. Everything in it is named "app".
type story struct {
	*script
	namespace, pool string
}

func (w story) apply(phase int, apiVersion, kind, rest string) {
	w.step(phase, "apply: {apiVersion: %s, kind: %s, metadata: {name: app, namespace: %s}, %s}", apiVersion, kind, w.namespace, rest)
}

// template returns that of a pod which keeps to the story's pool.
func (w story) template(annotations, spec string) string {
	tolerations := ""
	if w.chance(0.8) {
		tolerations = "tolerations: [" + strings.ReplaceAll("{key: node.kubernetes.io/unreachable, *}, {key: node.kubernetes.io/not-ready, *}], ",
			"*", "operator: Exists, effect: NoExecute, tolerationSeconds: 20")
	}
	return fmt.Sprintf("template: {metadata: {labels: {app: app}, annotations: {%s}}, spec: {nodeSelector: {pool: %s}, %s%scontainers: [{name: main, image: v0}]}}",
		annotations, w.pool, tolerations, spec)
}

// A change is what a phase may do to a workload.
type change func(phase int)

func (w story) patch(kind string, spec func(phase int) string) change {
	return func(phase int) {
		w.step(phase, "patch: {kind: %s, namespace: %s, name: app, merge: {spec: {%s}}}", kind, w.namespace, spec(phase))
	}
}

func (w story) set(kind, spec string) change { return w.patch(kind, func(int) string { return spec }) }

func (w story) scale(kind string, most int) change {
	return w.patch(kind, func(int) string { return fmt.Sprint("replicas: ", w.IntN(most+1)) })
}

// release gives the pods an image, which may never get ready. It may be the first one again.
func (w story) release(kind string) change {
	return w.patch(kind, func(phase int) string {
		image, ready := fmt.Sprint("v", phase), pick(w.script, "null", "null", "5s", "never")
		if phase > 1 && w.chance(0.3) {
			image, ready = "v0", "null"
		}
		return fmt.Sprintf("template: {metadata: {annotations: {ctrlsim.dev/ready: %s}}, spec: {containers: [{name: main, image: %s}]}}", ready, image)
	})
}

func (w story) remove(kind string) change {
	return func(phase int) {
		w.step(phase, "delete: {kind: %s, namespace: %s, propagation: %s}", kind, w.namespace, pick(w.script, "Background", "Foreground", "Orphan"))
	}
}

func (w story) losePods(phase int) { w.step(phase, "delete: {kind: Pod, namespace: %s}", w.namespace) }

func (w story) loseNamespace(phase int) {
	w.step(phase, "delete: {kind: Namespace, name: %s}", w.namespace)
}

// goOn makes one change in each later phase that does not belong to the nodes. The last may end the workload.
func (w story) goOn(kind string, changes ...change) {
	last := phases - 1
	if w.nodesFail {
		last = 1
	}
	for phase := 1; phase <= last; phase++ {
		if phase == phases-1 && w.chance(0.6) {
			changes = []change{w.remove(kind), w.remove(kind), w.remove(kind), w.loseNamespace}
		}
		pick(w.script, changes...)(phase)
	}
}

const selector = "selector: {matchLabels: {app: app}}"

func (w story) budget() {
	if w.chance(0.5) {
		w.apply(0, "policy/v1", "PodDisruptionBudget", "spec: {"+selector+", "+pick(w.script, "minAvailable: 1", "minAvailable: 50%", "maxUnavailable: 1", "maxUnavailable: 30%", "maxUnavailable: 0")+"}")
	}
	if w.chance(0.3) {
		w.apply(0, "v1", "Service", "spec: {selector: {app: app}, ports: [{name: web, port: 80}]}")
	}
}

func deployment(w story) {
	const kind = "Deployment"
	strategy := pick(w.script, "type: RollingUpdate", "type: Recreate", "rollingUpdate: {maxSurge: 0, maxUnavailable: 1}",
		"rollingUpdate: {maxSurge: 1, maxUnavailable: 0}", "rollingUpdate: {maxSurge: 50%, maxUnavailable: 2}")
	replicas, most, lose := 1+w.IntN(6), 8, change(w.losePods)
	if !w.nodesFail && w.chance(0.03) {
		// This is for the rate limits. If all its pods were lost, it would be chance how many the real controller counts before it is busy.
		replicas, most, strategy, lose = 90, 100, "type: Recreate", w.release(kind)
	}
	w.apply(0, "apps/v1", kind, fmt.Sprintf("spec: {replicas: %d, strategy: {%s}, minReadySeconds: %d, progressDeadlineSeconds: %d, revisionHistoryLimit: %d, %s, %s}",
		replicas, strategy, pick(w.script, 0, 0, 4), pick(w.script, 60, 600), pick(w.script, 0, 1, 10), selector, w.template("", "")))
	w.budget()
	w.goOn(kind, w.release(kind), w.release(kind), w.release(kind), w.scale(kind, most), w.scale(kind, most), w.set(kind, "paused: true"), w.set(kind, "paused: false"), lose)
}

func statefulSet(w story) {
	const kind = "StatefulSet"
	storage := ""
	if w.chance(0.7) {
		whenDeleted := pick(w.script, "Retain", "Delete")
		if whenDeleted == "Delete" { // each new claim is then updated at once, and may have to wait
			w.allow(usualMargin + 4*volumeResync)
		}
		storage = fmt.Sprintf("persistentVolumeClaimRetentionPolicy: {whenDeleted: %s, whenScaled: %s}, volumeClaimTemplates: [{metadata: {name: data}, spec: %s}], ",
			whenDeleted, pick(w.script, "Retain", "Delete"), w.claim(w.class(pick(w.script, "Immediate", "WaitForFirstConsumer"), "csi.test")))
	}
	w.apply(0, "apps/v1", kind, fmt.Sprintf("spec: {replicas: %d, serviceName: app, podManagementPolicy: %s, updateStrategy: {%s}, minReadySeconds: %d, %s%s, %s}",
		1+w.IntN(4), pick(w.script, "OrderedReady", "Parallel"), pick(w.script, "type: RollingUpdate", "type: RollingUpdate", "type: OnDelete", "rollingUpdate: {partition: 1}"),
		pick(w.script, 0, 0, 4), storage, selector, w.template("", "")))
	w.budget()
	w.goOn(kind, w.release(kind), w.release(kind), w.scale(kind, 5), w.scale(kind, 5), w.losePods)
}

func daemonSet(w story) {
	const kind = "DaemonSet"
	// With a rolling update that stalls, it would be chance which nodes it has reached.
	strategy := pick(w.script, "type: OnDelete", "type: RollingUpdate", "rollingUpdate: {maxUnavailable: 2}", "rollingUpdate: {maxUnavailable: 100%}")
	w.apply(0, "apps/v1", kind, fmt.Sprintf("spec: {updateStrategy: {%s}, minReadySeconds: %d, %s, template: {metadata: {labels: {app: app}}, spec: {containers: [{name: main, image: v0}]}}}",
		strategy, pick(w.script, 0, 0, 4), selector))
	release := w.patch(kind, func(phase int) string {
		return fmt.Sprintf("template: {spec: {containers: [{name: main, image: v%d}]}}", pick(w.script, phase, phase, 0))
	})
	w.goOn(kind, release, release, w.losePods, w.set(kind, "template: {spec: {nodeSelector: {topology.kubernetes.io/zone: a}}}"))
}

func (w story) jobSpec(run string) string {
	shape := pick(w.script, "completions: 1", "completions: 3, parallelism: 2", "completions: 4, parallelism: 4", "parallelism: 3", "completions: 3, parallelism: 2, completionMode: Indexed")
	exit, policy := pick(w.script, 0, 0, 1), pick(w.script, "Never", "Never", "OnFailure")
	if exit != 0 {
		shape = pick(w.script, "completions: 1", "completions: 2, completionMode: Indexed") // of pods that fail together, it is chance how many are replaced
	}
	return fmt.Sprintf("%s, backoffLimit: %d, %s", shape, w.IntN(3), w.template(fmt.Sprintf("ctrlsim.dev/run: %s, ctrlsim.dev/exit-code: '%d'", run, exit), "restartPolicy: "+policy+", "))
}

func job(w story) {
	const kind = "Job"
	extra := pick(w.script, "", "", "suspend: true, ", "activeDeadlineSeconds: 130, ", "ttlSecondsAfterFinished: 20, ", "podReplacementPolicy: Failed, ")
	w.apply(0, "batch/v1", kind, "spec: {"+extra+w.jobSpec(pick(w.script, "10s", "10s", "never"))+"}")
	w.goOn(kind, w.set(kind, "suspend: true"), w.set(kind, "suspend: false"), w.set(kind, "suspend: false"), w.losePods)
}

func cronJob(w story) {
	const kind = "CronJob"
	if w.nodesFail { // it would be chance whether a pod that is due meets the failure
		deployment(w)
		return
	}
	w.apply(0, "batch/v1", kind, fmt.Sprintf("spec: {schedule: '%s * * * *', concurrencyPolicy: %s, successfulJobsHistoryLimit: %d, failedJobsHistoryLimit: %d, jobTemplate: {spec: {backoffLimit: 0, %s}}}",
		pick(w.script, "*", "*/2", "*/5"), pick(w.script, "Allow", "Forbid", "Replace"), w.IntN(3), w.IntN(2),
		w.template(fmt.Sprintf("ctrlsim.dev/run: %s, ctrlsim.dev/exit-code: '%d'", pick(w.script, "10s", "10s", "never"), pick(w.script, 0, 0, 1)), "restartPolicy: Never, ")))
	w.goOn(kind, w.set(kind, "suspend: true"), w.set(kind, "suspend: false"), w.set(kind, "suspend: false"))
}

// owners makes a graph of ConfigMaps, some with finalizers, and deletes them with every policy.
func owners(w story) {
	// It is a race whether a dependent that does not block goes before an owner that a finalizer holds.
	size, held := 3+w.IntN(4), w.chance(0.6)
	var objects []string
	for i := range size {
		var refs []string
		for owner := range i {
			if w.chance(0.4) || owner == i-1 && len(refs) == 0 {
				refs = append(refs, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, name: c%d, blockOwnerDeletion: %t}", owner, held || w.chance(0.5)))
			}
		}
		finalizer := ""
		if held && w.chance(0.35) {
			finalizer = "test.dev/hold"
		}
		objects = append(objects, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, namespace: %s, finalizers: [%s], ownerReferences: [%s]}}",
			i, w.namespace, finalizer, strings.Join(refs, ", ")))
	}
	w.step(0, "apply: [%s]", strings.Join(objects, ", "))
	remove := func(phase int) {
		w.step(phase, "delete: {kind: ConfigMap, namespace: %s, name: c%d, propagation: %s}", w.namespace, pick(w.script, 0, w.IntN(size)), pick(w.script, "Background", "Foreground", "Orphan"))
	}
	remove(1)
	remove(2)
	pick(w.script, remove, w.loseNamespace, func(phase int) {
		w.step(phase, "patch: {kind: ConfigMap, namespace: %s, name: c%d, merge: {metadata: {finalizers: null}}}", w.namespace, w.IntN(size))
	})(3)
}

// class adds a StorageClass of the story's own, and returns its name.
func (w story) class(mode, provisioner string) string {
	w.allow(usualMargin + volumeResync)
	w.steps = append(w.steps, fmt.Sprintf("{at: 0s, apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s, volumeBindingMode: %s, reclaimPolicy: %s}}",
		w.namespace, provisioner, mode, pick(w.script, "Delete", "Retain")))
	return w.namespace
}

func (w story) claim(class string) string {
	return "{storageClassName: " + class + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}"
}

// claims has a pod use a claim, for which there may be local volumes on some nodes.
func claims(w story) {
	provisioner := pick(w.script, "csi.test", "kubernetes.io/no-provisioner")
	class := w.class(pick(w.script, "Immediate", "WaitForFirstConsumer", "WaitForFirstConsumer"), provisioner)
	for i, size := range w.Perm(4)[:w.IntN(4)] {
		w.steps = append(w.steps, fmt.Sprintf("{at: 0s, apply: {apiVersion: v1, kind: PersistentVolume, metadata: {name: %s-%d}, spec: {storageClassName: %[1]s, capacity: {storage: %[3]dGi}, "+
			"accessModes: [ReadWriteOnce], local: {path: /data}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [%s]}]}]}}}}}",
			class, i, size+1, w.anyPool()))
	}
	volume := "persistentVolumeClaim: {claimName: app}"
	if w.chance(0.25) {
		volume = "ephemeral: {volumeClaimTemplate: {spec: " + w.claim(class) + "}}"
	} else {
		w.apply(0, "v1", "PersistentVolumeClaim", "spec: "+w.claim(class))
	}
	w.apply(0, "v1", "Pod", fmt.Sprintf("spec: {nodeSelector: {pool: %s}, restartPolicy: %s, volumes: [{name: data, %s}], containers: [{name: main, image: v0}]}",
		w.pool, pick(w.script, "Always", "Never"), volume))
	w.goOn("Pod", w.losePods, func(phase int) { w.step(phase, "delete: {kind: PersistentVolumeClaim, namespace: %s}", w.namespace) })
}
