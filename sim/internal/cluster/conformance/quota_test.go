//go:build envtest

package conformance

import "fmt"

const (
	quotas      = namespace + "/resourcequotas"
	limitRanges = namespace + "/limitranges"
	claims      = namespace + "/persistentvolumeclaims"
)

func podAsking(name, resources, rest string) string {
	return fmt.Sprintf("{metadata: {name: %s}, spec: {containers: [{name: c, image: i, resources: {%s}}], %s}}", name, resources, rest)
}

func claimOf(name, size, class string) string {
	return fmt.Sprintf("{metadata: {name: %s}, spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}", name, class, size)
}

func init() {
	add("LimitRange: fills in containers and holds them to their bounds", func(c *pair) {
		c.do(201, "POST", limitRanges, `{metadata: {name: a}, spec: {limits: [
		  {type: Container, default: {memory: 64Mi}, defaultRequest: {cpu: 200m}, min: {cpu: 100m}, max: {cpu: 2}, maxLimitRequestRatio: {memory: 2}}]}}`)
		c.eventually(403, "POST", pods+"?dryRun=All", podAsking("a", "limits: {cpu: 3}", ""))
		c.do(201, "POST", pods, podAsking("a", "", "initContainers: [{name: i, image: i, resources: {requests: {cpu: 1}}}]"))
		c.do(403, "POST", pods, podAsking("b", "requests: {cpu: 50m}", ""))
		c.do(403, "POST", pods, podAsking("b", "requests: {memory: 10Mi}", ""))
		c.do(403, "POST", pods, podAsking("b", "requests: {cpu: 50m, memory: 0}, limits: {cpu: 3}", ""))
		c.do(422, "POST", pods, podAsking("b", "requests: {memory: 1Gi}", ""))
		c.do(200, "MERGE", pods+"/a", "{metadata: {labels: {a: b}}}")
	})
	add("LimitRange: holds a whole pod and a claim to their bounds", func(c *pair) {
		c.do(201, "POST", claims, claimOf("early", "9Gi", "a"))
		c.do(201, "POST", limitRanges, "{metadata: {name: a}, spec: {limits: [{type: Pod, min: {cpu: 1}, max: {memory: 1Gi}}, {type: PersistentVolumeClaim, min: {storage: 2Gi}, max: {storage: 4Gi}}]}}")
		c.eventually(403, "POST", pods+"?dryRun=All", podAsking("a", "", ""))
		c.do(403, "POST", pods, podAsking("a", "limits: {cpu: 1, memory: 600Mi}", "initContainers: [{name: i, image: i, restartPolicy: Always, resources: {limits: {memory: 600Mi}}}]"))
		c.do(201, "POST", pods, podAsking("a", "limits: {cpu: 1, memory: 600Mi}", "initContainers: [{name: i, image: i, resources: {limits: {memory: 600Mi}}}]"))
		c.do(403, "POST", claims, claimOf("a", "1Gi", "a"))
		c.do(403, "POST", claims, claimOf("a", "5Gi", "a"))
		c.do(201, "POST", claims, claimOf("a", "4Gi", "a"))
		c.do(403, "MERGE", claims+"/early", "{metadata: {labels: {a: b}}}")
	})

	// limit makes a quota, and waits until admission refuses what probe sends.
	limit := func(s *stage, spec, path, probe string) {
		s.do(201, "POST", quotas, "{metadata: {name: a}, spec: {"+spec+"}}")
		s.settles(200, quotas+"/a")
		s.eventually(403, "POST", path+"?dryRun=All", probe)
	}
	// charged sends a write, and waits until both show the same usage.
	charged := func(s *stage, want int, method, path, body string) {
		s.do(want, method, path, body)
		s.settles(200, quotas+"/a")
	}
	addControlled("a quota of compute", func(s *stage) {
		limit(s, "hard: {pods: 2, count/pods: 9, requests.cpu: 2, limits.memory: 1Gi, requests.example.com/chip: 1}", pods, podAsking("a", "", ""))
		charged(s, 201, "POST", pods, podAsking("a", "requests: {cpu: 1500m}, limits: {memory: 512Mi, example.com/chip: 1}", ""))
		s.eventually(403, "POST", pods+"?dryRun=All", podAsking("b", "requests: {cpu: 1}, limits: {memory: 1Gi, example.com/chip: 1}", ""))
		charged(s, 200, "MERGE", pods+"/a/status", "{status: {phase: Succeeded}}")
		charged(s, 200, "DELETE", pods+"/a", "")
	})
	addControlled("a quota of objects, storage and services", func(s *stage) {
		s.do(201, "POST", configMaps, "{metadata: {name: early}}")
		limit(s, `hard: {configmaps: 1, count/widgets.test.ctrlsim.dev: 5, count/absent.example.com: 1, resourcequotas: 1, requests.storage: 9Gi, services.nodeports: 2,
		  services.loadbalancers: 0, fast.storageclass.storage.k8s.io/requests.storage: 2Gi, fast.storageclass.storage.k8s.io/persistentvolumeclaims: 5}`, configMaps, "{metadata: {name: a}}")
		charged(s, 201, "POST", widgets, "{"+widgetKind+", metadata: {name: a}, spec: {size: 1}}")
		s.do(403, "POST", claims, claimOf("a", "3Gi", "fast"))
		charged(s, 201, "POST", claims, claimOf("a", "3Gi", "slow"))
		charged(s, 201, "POST", services, "{metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80}]}}")
		s.do(403, "MERGE", services+"/a", "{spec: {type: LoadBalancer}}")
		charged(s, 200, "MERGE", services+"/a", "{spec: {type: ClusterIP}}")
		charged(s, 200, "DELETE", configMaps+"/early", "")
	})
	addControlled("a quota with scopes", func(s *stage) {
		limit(s, "hard: {pods: 0}, scopes: [BestEffort, Terminating], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [system-node-critical]}]}",
			pods, podAsking("a", "", "activeDeadlineSeconds: 60"))
		charged(s, 201, "POST", pods, podAsking("a", "", ""))
		charged(s, 201, "POST", pods, podAsking("b", "requests: {cpu: 1}", "activeDeadlineSeconds: 60"))
		charged(s, 201, "POST", pods, podAsking("c", "", "activeDeadlineSeconds: 60, priorityClassName: system-node-critical"))
		s.do(403, "MERGE", pods+"/a", "{spec: {activeDeadlineSeconds: 60}}")
	})
	addControlled("an aggregated ClusterRole gets its rules", func(s *stage) {
		const roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
		part := func(name, label, resources string) {
			s.do(201, "POST", roles, "{metadata: {name: $ns-"+name+", labels: {"+label+": $ns}}, rules: [{apiGroups: [a], resources: [shared], verbs: [get]}, {apiGroups: [a], resources: ["+resources+"], verbs: [get]}]}")
		}
		part("a", "second", "ants")
		part("b", "first", "bees")
		s.do(201, "POST", roles, "{metadata: {name: $ns}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {first: $ns}}, {matchLabels: {second: $ns}}]}}")
		s.settles(200, roles+"/$ns")
		s.do(200, "MERGE", roles+"/$ns-b", "{metadata: {labels: {first: null}}}")
		s.settles(200, roles+"/$ns")
		s.ignored = []string{"metadata.uid"}
		for _, name := range []string{"admin", "edit", "view"} {
			s.settles(200, roles+"/"+name)
		}
	})
}
