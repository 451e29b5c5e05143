//go:build envtest

package conformance

// These compare what the workload controllers report. No scheduler or kubelet
// runs on either side, so pods are as the cases make them.
func init() {
	const webPod = "{metadata: {name: %, labels: {app: web}}, spec: {" + oneContainer + "}}"
	readyPods := func(s *stage, names ...string) {
		s.written = append(s.written, pods) // the namespace has its account already
		for i, body := range framed(webPod, names...) {
			s.do(201, "POST", pods, body)
			s.do(200, "MERGE", pods+"/"+names[i]+"/status", "{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}")
		}
	}
	addControlled("a ReplicaSet adopts pods, and a budget counts them", func(s *stage) {
		sets, budgets := inNamespace("apps/v1", "replicasets"), inNamespace("policy/v1", "poddisruptionbudgets")
		readyPods(s, "a", "b", "c")
		s.do(201, "POST", sets, "{metadata: {name: web}, spec: {replicas: 3, "+webPods+"}}")
		s.settles(200, sets+"/web")
		s.settles(200, pods)
		for _, body := range framed("{metadata: {name: %, selector: {matchLabels: {app: web}}}}",
			"a}, spec: {minAvailable: 3", "b}, spec: {minAvailable: 50%", "c}, spec: {maxUnavailable: 40%") {
			s.do(201, "POST", budgets, body)
		}
		s.settles(200, budgets)
	})
	addControlled("a StatefulSet makes its first pod and claim, and waits", func(s *stage) {
		sets := inNamespace("apps/v1", "statefulsets")
		s.ignored = []string{"status.currentRevision", "status.updateRevision", "metadata.labels.controller-revision-hash"}
		s.do(201, "POST", sets, "{metadata: {name: db}, spec: {replicas: 2, serviceName: db, "+webPods+
			", volumeClaimTemplates: [{metadata: {name: data}, spec: {"+someStorage+"}}]}}")
		s.settles(200, sets+"/db")
		s.settles(200, pods)
		s.settles(200, namespace+"/persistentvolumeclaims")
	})
	addControlled("a stalled rollout is scaled in proportion", func(s *stage) {
		s.ignored = []string{"status.conditions"}
		s.do(201, "POST", deployments, "{metadata: {name: web}, spec: {replicas: 10, "+webPods+"}}")
		for _, patch := range []string{"spec: {" + otherImage + "}", "spec: {replicas: 25}", "spec: {paused: true}", "spec: {replicas: 7}"} {
			s.settles(200, deployments+"/web")
			s.do(200, "MERGE", deployments+"/web", "{"+patch+"}")
		}
		s.settles(200, deployments+"/web")
	})
	addControlled("a rollout whose pods never start stops at its surge", func(s *stage) {
		s.ignored = []string{"status.conditions"} // they name a ReplicaSet, whose hash differs
		s.do(201, "POST", deployments, "{metadata: {name: web}, spec: {replicas: 4, "+webPods+"}}")
		s.settles(200, deployments+"/web")
		s.do(200, "MERGE", deployments+"/web", "{spec: {"+otherImage+"}}")
		if updated := s.settles(200, deployments+"/web").at("status.updatedReplicas"); updated != "2" {
			s.t.Errorf("%s pods are updated, want 2", updated)
		}
	})
	addControlled("a Job is suspended and resumed", func(s *stage) {
		jobs := inNamespace("batch/v1", "jobs")
		s.do(201, "POST", jobs, "{metadata: {name: j}, spec: {suspend: true, parallelism: 2, "+taskPods+"}}")
		s.settles(200, jobs+"/j")
		s.do(200, "MERGE", jobs+"/j", "{spec: {suspend: false}}")
		s.settles(200, jobs+"/j")
	})
	addControlled("a Job with nothing to do completes", func(s *stage) {
		jobs := inNamespace("batch/v1", "jobs")
		s.do(201, "POST", jobs, "{metadata: {name: j}, spec: {completions: 0, "+taskPods+"}}")
		s.settles(200, jobs+"/j")
	})
}
