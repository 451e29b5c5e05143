package sim_test

import "testing"

func TestAnUpdateThatAQuotaWouldJudgeStopsTheRun(t *testing.T) {
	objects := applyStep("0s",
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: roomy}, provisioner: example.com/disks, allowVolumeExpansion: true}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}, spec: {storageClassName: roomy, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}",
		"{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80}]}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {"+shopContainers+"}}")
	const grow, label = "spec: {resources: {requests: {storage: 9Gi}}}", "metadata: {labels: {a: b}}"
	for name, test := range map[string]struct {
		policy, spec, kind, patch string
		stops                     bool
	}{
		"a claim grows under a quota":     {"ResourceQuota", "hard: {requests.storage: 3Gi}", "PersistentVolumeClaim", grow, true},
		"a claim grows under its class's": {"ResourceQuota", "hard: {roomy.storageclass.storage.k8s.io/requests.storage: 3Gi}", "PersistentVolumeClaim", grow, true},
		"a claim grows under a range":     {"LimitRange", "limits: [{type: PersistentVolumeClaim, max: {storage: 3Gi}}]", "PersistentVolumeClaim", grow, true},
		"a claim is outside a range":      {"LimitRange", "limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]", "PersistentVolumeClaim", label, true},
		"a Service gets a load balancer":  {"ResourceQuota", "hard: {services.loadbalancers: 0}", "Service", "spec: {type: LoadBalancer}", true},
		"a pod enters a scope":            {"ResourceQuota", "hard: {pods: 0}, scopes: [Terminating]", "Pod", "spec: {activeDeadlineSeconds: 900}", true},
		"a claim is inside a range":       {"LimitRange", "limits: [{type: PersistentVolumeClaim, max: {storage: 3Gi}}]", "PersistentVolumeClaim", label, false},
		"a claim gets a label":            {"ResourceQuota", "hard: {requests.storage: 1Gi}", "PersistentVolumeClaim", label, false},
		"a pod gets a label":              {"ResourceQuota", "hard: {pods: 0}", "Pod", label, false},
	} {
		t.Run(name, func(t *testing.T) {
			body := "timeline:\n" + objects + applyStep("1m", "{apiVersion: v1, kind: "+test.policy+", metadata: {name: cap}, spec: {"+test.spec+"}}") +
				"  - {at: 2m, patch: {kind: " + test.kind + ", name: x, merge: {" + test.patch + "}}}\n"
			if test.stops {
				refused(t, idle(), body, false, test.policy+" default/cap")
			} else {
				play(t, idle(), body).wantFailed()
			}
		})
	}
}
