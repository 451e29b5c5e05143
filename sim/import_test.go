package sim_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlsim/ctrlsim/sim"
)

const (
	shopContainers = "containers: [{name: shop, image: shop, args: ['a && b > c']}]"
	shopTemplate   = "template: {metadata: {labels: {app: shop}}, spec: {" + shopContainers + "}}"
	shopSpec       = "selector: {matchLabels: {app: shop}}, " + shopTemplate
	countUnready   = `
measures:
  pods: {count: {kind: Pod}}
  unready: {count: {kind: Pod, where: "self.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')"}}
`
)

func ownedBy(apiVersion, kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: from-elsewhere, controller: true}]", apiVersion, kind, name)
}

func unreadyPod(metadata, spec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {" + metadata + "}, spec: {" + shopContainers + ", " + spec + "}, status: {phase: Running, conditions: [{type: Ready, status: 'False'}]}}"
}

func applyStep(at string, objects ...string) string {
	return "  - {at: " + at + ", apply: [" + strings.Join(objects, ", ") + "]}\n"
}

// shopDumps each hold one unready pod.
var shopDumps = map[string][]string{
	"Deployment": {
		unreadyPod("name: shop-77-x, labels: {app: shop, pod-template-hash: '77'}, "+ownedBy("apps/v1", "ReplicaSet", "shop-77"), "nodeName: far"),
		"{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: shop-77, labels: {app: shop}, " + ownedBy("apps/v1", "Deployment", "shop") + "}, spec: {" +
			strings.ReplaceAll(shopSpec, "app: shop", "app: shop, pod-template-hash: '77'") + "}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {" + shopSpec + "}}",
	},
	"StatefulSet": {
		unreadyPod("name: shop-0, labels: {app: shop, controller-revision-hash: shop-77}, "+ownedBy("apps/v1", "StatefulSet", "shop"), "nodeName: far"),
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: shop}, spec: {podManagementPolicy: Parallel, " + shopSpec + "}, status: {replicas: 1, updateRevision: shop-77}}",
	},
	"DaemonSet": {
		unreadyPod("name: shop-x, labels: {app: shop, controller-revision-hash: '77', pod-template-generation: '3'}, "+ownedBy("apps/v1", "DaemonSet", "shop"), "nodeName: far"),
		"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: shop, annotations: {deprecated.daemonset.template.generation: '3'}}, spec: {" + shopSpec + "}}",
	},
	"Job": {
		unreadyPod("name: shop-x, labels: {batch.kubernetes.io/controller-uid: from-elsewhere}, finalizers: [batch.kubernetes.io/job-tracking], "+ownedBy("batch/v1", "Job", "shop"), "restartPolicy: Never"),
		"{apiVersion: batch/v1, kind: Job, metadata: {name: shop}, spec: {completions: 3, parallelism: 3, selector: {matchLabels: {batch.kubernetes.io/controller-uid: from-elsewhere}}, " +
			"template: {metadata: {labels: {batch.kubernetes.io/controller-uid: from-elsewhere}}, spec: {restartPolicy: Never, " + shopContainers + "}}}, status: {succeeded: 2, active: 1}}",
	},
	"what admission reads": {
		unreadyPod("name: shop, namespace: mall, "+ownedBy("example.com/v1", "Mall", "m"), "serviceAccountName: clerk, priorityClassName: high, runtimeClassName: vm"),
		"{apiVersion: example.com/v1, kind: Mall, metadata: {name: m}}",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: clerk, namespace: mall, " + ownedBy("v1", "Pod", "shop") + "}}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}",
		"{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm}",
		"{apiVersion: v1, kind: Namespace, metadata: {name: mall, " + ownedBy("example.com/v1", "Mall", "m") + "}}",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: malls.example.com}, spec: {group: example.com, scope: Cluster, " +
			"names: {kind: Mall, plural: malls}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}",
	},
	"a cycle of owners": {
		unreadyPod("name: shop, "+ownedBy("v1", "Secret", "s"), ""),
		"{apiVersion: v1, kind: Secret, metadata: {name: s, " + ownedBy("v1", "Pod", "shop") + "}}",
	},
	"a bound volume": {
		unreadyPod("name: shop", ""),
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /d}, " +
			"persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: default, name: data, uid: from-elsewhere}}, status: {phase: Bound}}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, " +
			"status: {phase: Bound, capacity: {storage: 1Gi}}}",
	},
}

func (p played) wantAsDumped() {
	p.t.Helper()
	p.wantFailed()
	p.wantCount("deleted ", 0)
	p.wantCount("created Pod ", 1)
	p.wantMetric("unready", 1)
}

func TestADumpComesOutAsItWasDumped(t *testing.T) {
	for name, objects := range shopDumps {
		t.Run(name, func(t *testing.T) {
			reversed := slices.Clone(objects)
			slices.Reverse(reversed)
			for _, step := range []string{applyStep("0s", objects...), applyStep("1m", objects...), applyStep("0s", reversed...)} {
				play(t, idle(), "timeline:\n"+step+countUnready).wantAsDumped()
			}
		})
	}
}

func TestDumpedObjectsBelongToTheirOwners(t *testing.T) {
	for dump, owner := range map[string]string{
		"Deployment": "kind: Deployment", "StatefulSet": "kind: StatefulSet", "DaemonSet": "kind: DaemonSet", "Job": "kind: Job, propagation: Background",
		"what admission reads": "kind: Mall", "a cycle of owners": "kind: Secret",
	} {
		t.Run(dump, func(t *testing.T) {
			p := play(t, idle(), "timeline:\n"+applyStep("0s", shopDumps[dump]...)+"  - {at: 5m, delete: {"+owner+"}}"+countUnready+"expect: {kept: \"at(pods, duration('4m')) == 1\", gone: pods == 0}")
			p.wantFailed()
		})
	}
}

func TestADumpedSetStillRollsOut(t *testing.T) {
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		for _, at := range []string{"0s", "1m"} {
			p := play(t, idle(), "timeline:\n"+applyStep("0s", shopDumps[kind]...)+
				"  - {at: "+at+", patch: {kind: "+kind+", name: shop, merge: {spec: {template: {metadata: {annotations: {v: '2'}}}}}}}"+countUnready)
			p.wantMetric("pods", 1)
			p.wantMetric("unready", 0)
		}
	}
}

func TestActorsWaitOutAWebhookInTheMiddleOfAnApply(t *testing.T) {
	slow := setUp(func(ctx context.Context, mgr manager.Manager, env *sim.Env) error {
		mgr.GetWebhookServer().Register("/slow", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
			time.Sleep(time.Second)
			return admission.Allowed("")
		})})
		return idle().Setup(ctx, mgr, env)
	})
	const hook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: slow}, webhooks: [{name: slow.example.com, " +
		"sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b, path: /slow}}, " +
		"rules: [{operations: [CREATE], apiGroups: ['', apps], apiVersions: [v1], resources: [pods, replicasets]}]}]}"
	p := play(t, slow, "timeline:\n"+applyStep("0s", hook)+applyStep("1m", shopDumps["Deployment"]...)+countUnready)
	p.wantAsDumped()
	p.wantAt("created Pod ", time.Minute+2*time.Second)
}

func TestDeletingAWorkloadEndsUnderEveryPolicy(t *testing.T) {
	for kind, object := range map[string]string{
		"Deployment": "apps/v1, spec: {" + shopSpec + "}", "ReplicaSet": "apps/v1, spec: {" + shopSpec + "}",
		"StatefulSet": "apps/v1, spec: {" + shopSpec + "}", "DaemonSet": "apps/v1, spec: {" + shopSpec + "}",
		"Job": "batch/v1, spec: {template: {metadata: {annotations: {ctrlsim.dev/run: never}}, spec: {restartPolicy: Never, " + shopContainers + "}}}",
	} {
		for policy, left := range map[string]float64{"Orphan": 1, "Foreground": 0, "Background": 0} {
			t.Run(kind+" "+policy, func(t *testing.T) {
				p := play(t, idle(), "timeline:\n"+applyStep("0s", "{kind: "+kind+", metadata: {name: shop}, apiVersion: "+object+"}")+
					"  - {at: 1m, delete: {kind: "+kind+", name: shop, propagation: "+policy+"}}"+countUnready+"  owners: {count: {kind: "+kind+"}}\n")
				p.wantMetric("owners", 0)
				p.wantMetric("pods", left)
				p.wantCount("created Pod ", 1)
			})
		}
	}
}

func TestASetTakesBackWhatItOrphanedAndPrunesItsRevisions(t *testing.T) {
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		set := "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: shop}, spec: {revisionHistoryLimit: 1, " + shopSpec + "}}"
		play(t, idle(), "timeline:\n"+applyStep("0s", set)+"  - {at: 1m, delete: {kind: "+kind+", propagation: Orphan}}\n"+applyStep("2m", set)+
			"  - {at: 4m, repeat: {count: 3, every: 1m}, patch: {kind: "+kind+`, merge: {spec: {template: {metadata: {annotations: {v: "v${i}"}}}}}}}
measures:
  made: {created: {kind: Pod}}
  revisions: {count: {kind: ControllerRevision}}
expect: {adopted: "at(made, duration('3m')) == 1", pruned: revisions == 2}
`).wantFailed()
	}
}
