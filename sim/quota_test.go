package sim_test

import (
	"context"
	"fmt"
	"testing"
)

func TestAnUpdateIsJudgedByQuotasAndRanges(t *testing.T) {
	objects := applyStep("0s",
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: roomy}, provisioner: example.com/disks, allowVolumeExpansion: true}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}, spec: {storageClassName: roomy, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}",
		"{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80}]}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {"+shopContainers+"}}")
	const grow, label = "spec: {resources: {requests: {storage: 9Gi}}}", "metadata: {labels: {a: b}}"
	for name, test := range map[string]struct{ policy, spec, kind, patch, refusal string }{
		"a claim grows under a quota":     {"ResourceQuota", "hard: {requests.storage: 3Gi}", "PersistentVolumeClaim", grow, "requested: requests.storage=7Gi, used: requests.storage=2Gi"},
		"a claim grows under its class's": {"ResourceQuota", "hard: {roomy.storageclass.storage.k8s.io/requests.storage: 3Gi}", "PersistentVolumeClaim", grow, "exceeded quota: cap"},
		"a claim grows under a range":     {"LimitRange", "limits: [{type: PersistentVolumeClaim, max: {storage: 3Gi}}]", "PersistentVolumeClaim", grow, "is 3Gi, but request is 9Gi"},
		"a claim is outside a range":      {"LimitRange", "limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]", "PersistentVolumeClaim", label, "is 1Gi, but request is 2Gi"},
		"a Service gets a load balancer":  {"ResourceQuota", "hard: {services.loadbalancers: 0}", "Service", "spec: {type: LoadBalancer}", "limited: services.loadbalancers=0"},
		"a pod enters a scope":            {"ResourceQuota", "hard: {pods: 0}, scopes: [Terminating]", "Pod", "spec: {activeDeadlineSeconds: 900}", "limited: pods=0"},
		"a claim is inside a range":       {"LimitRange", "limits: [{type: PersistentVolumeClaim, max: {storage: 3Gi}}]", "PersistentVolumeClaim", label, ""},
		"a claim gets a label":            {"ResourceQuota", "hard: {requests.storage: 1Gi}", "PersistentVolumeClaim", label, ""},
		"a pod gets a label":              {"ResourceQuota", "hard: {pods: 0}", "Pod", label, ""},
	} {
		t.Run(name, func(t *testing.T) {
			body := "timeline:\n" + objects + applyStep("1m", "{apiVersion: v1, kind: "+test.policy+", metadata: {name: cap}, spec: {"+test.spec+"}}") +
				"  - {at: 2m, patch: {kind: " + test.kind + ", name: x, merge: {" + test.patch + "}}}\n"
			if test.refusal != "" {
				mustSay(t, fmt.Sprint(play(t, idle(), body).Checks), test.refusal)
			} else {
				play(t, idle(), body).wantFailed()
			}
		})
	}
}

func TestAQuotasStatusIsNotPutDownToTheController(t *testing.T) {
	p := play(t, each(func(ctx context.Context, w work) error { return w.Create(ctx, secret("a")) }),
		oneWidget+applyStep("0s", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap}, spec: {hard: {secrets: 2}}}"))
	var writers []string
	for _, e := range p.events {
		if e.Change != nil && e.Object.Kind == "ResourceQuota" {
			writers = append(writers, e.Actor)
		}
	}
	mustSay(t, fmt.Sprint(writers), "[scenario resourceQuotas cluster]")
}

func TestADumpOfAFullQuotaGoesIn(t *testing.T) {
	play(t, idle(), "timeline:\n"+applyStep("0s",
		"{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap}, spec: {hard: {secrets: 2}}, status: {hard: {secrets: 2}, used: {secrets: 2}}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}}", "{apiVersion: v1, kind: Secret, metadata: {name: b}}")+`
measures:
  used: {sum: {kind: ResourceQuota, of: "self.?status.?used.?secrets.orValue('0')"}}
`).wantMetric("used", 2)
}
