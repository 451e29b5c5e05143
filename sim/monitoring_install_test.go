package sim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/sim"
)

// largeDefinition returns a CRD of about 350 kB: more than fits into kubectl's last-applied annotation.
func largeDefinition(kind string) string {
	var text strings.Builder
	fmt.Fprintf(&text, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%[1]ss.watch.example.com"},
"spec": {"group": "watch.example.com", "scope": "Namespaced", "names": {"kind": "%[2]s", "plural": "%[1]ss"}, "versions": [{"name": "v1", "served": true, "storage": true,
"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "x-kubernetes-validations": [{"rule": "self.shards < 100"}],
"properties": {"shards": {"type": "integer", "default": 1}`, strings.ToLower(kind), kind)
	for i := range 350 {
		fmt.Fprintf(&text, `, "option%d": {"type": "object", "description": %q, "properties": {"name": {"type": "string"}}}`, i, strings.Repeat("It sets an option. ", 50))
	}
	return text.String() + "}}}}}}]}}\n---\n"
}

const monitoringStack = `
{apiVersion: v1, kind: Namespace, metadata: {name: watch, labels: {guarded: "yes"}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap, namespace: watch}, spec: {hard: {limits.memory: 1Gi, count/scrapers.watch.example.com: 1}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: usual, namespace: watch}, spec: {limits: [{type: Container, default: {memory: 256Mi}}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: bounds, namespace: watch}, data: {shards: "4"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gauge-reader, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get, list]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: shards}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [watch.example.com], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}]}
  validations: [{expression: object.spec.shards <= int(params.data.shards), messageExpression: "'too many for ' + namespaceObject.metadata.name"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: shards}
spec: {policyName: shards, validationActions: [Deny], paramRef: {name: bounds, parameterNotFoundAction: Deny}, matchResources: {namespaceSelector: {matchLabels: {guarded: "yes"}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: adapter, namespace: watch}
spec:
  replicas: 2
  selector: {matchLabels: {app: adapter}}
  template: {metadata: {labels: {app: adapter}}, spec: {containers: [{name: a, image: adapter}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: adapter, namespace: watch}, spec: {selector: {app: adapter}, ports: [{name: https, port: 443}]}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: watch, name: adapter}}
`

const monitoringScenario = `
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: monitoring
system: widgets
duration: 20m
services:
  adapter:
    hosts: [adapter.watch.svc]
    replies:
      - {path: /apis/metrics.k8s.io/v1beta1, body: {groupVersion: metrics.k8s.io/v1beta1, resources: [{name: pods, kind: PodMetrics, namespaced: true, verbs: [get, list]}]}}
      - {path: /apis/metrics.k8s.io/v1beta1/namespaces/watch/pods/a, body: {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, window: 30s}}
timeline:
  - {at: 0s, apply: {file: stack.yaml}}
  - {at: 5m, delete: {kind: Namespace, name: watch}}
  - {at: 15m, delete: {kind: APIService, name: v1beta1.metrics.k8s.io}}
measures:
  available: {count: {kind: APIService, where: "self.?status.?conditions.orValue([]).exists(c, c.status == 'True')"}}
  memory: {sum: {kind: ResourceQuota, of: "self.?status.?used[?'limits.memory'].orValue('0')"}}
  spaces: {count: {kind: Namespace, name: watch}}
expect:
  served: at(available, duration('1s')) == 0 && at(available, duration('4m')) == 1 && at(available, duration('6m')) == 0
  charged: at(memory, duration('4m')) == quantity('512Mi')
  held-up: at(spaces, duration('14m')) == 1 && at(spaces, duration('16m')) == 0
`

func TestAMonitoringStackGoesInAndBehaves(t *testing.T) {
	var stack strings.Builder
	for _, kind := range []string{"Scraper", "Alert", "Rule", "Probe", "Route", "Silence", "Receiver", "Target"} {
		stack.WriteString(largeDefinition(kind))
	}
	if stack.Len() < 2<<20 {
		t.Fatalf("the CRDs have only %d bytes", stack.Len())
	}
	scenarios, err := sim.Parse("monitoring.yaml", []byte(monitoringScenario), fstest.MapFS{"stack.yaml": {Data: []byte(stack.String() + monitoringStack)}}.ReadFile)
	if err != nil {
		t.Fatal(err)
	}
	var seen []string
	result, err := sim.Run(t.Context(), running(func(ctx context.Context, w work) error {
		object := func(apiVersion, kind, name string, shards int64) *unstructured.Unstructured {
			return &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": "watch", "name": name}, "spec": map[string]any{"shards": shards},
			}}
		}
		time.Sleep(time.Minute)
		for i, shards := range []int64{100, 5, 4, 4} {
			seen = append(seen, fmt.Sprint(w.Create(ctx, object("watch.example.com/v1", "Scraper", fmt.Sprint("s", i), shards))))
		}
		var edit rbacv1.ClusterRole
		seen = append(seen, fmt.Sprint(w.Get(ctx, client.ObjectKey{Name: "edit"}, &edit), edit.Rules))
		for range 2 {
			usage := object("metrics.k8s.io/v1beta1", "PodMetrics", "a", 0)
			seen = append(seen, fmt.Sprint(w.Get(ctx, client.ObjectKeyFromObject(usage), usage), " ", usage.Object["window"]))
			time.Sleep(5 * time.Minute)
		}
		return nil
	}), scenarios[0])
	if err != nil || !result.Passed {
		t.Fatalf("%v: %+v", err, result)
	}
	for i, part := range []string{
		"failed rule: self.shards < 100", "denied request: too many for watch", "<nil>", "exceeded quota: cap", "metrics.k8s.io", "<nil> 30s", "unable to handle the request",
	} {
		mustSay(t, seen[i], part)
	}
}
