package sim_test

import "testing"

func TestAPodThatNoNodeCouldHoldStaysPending(t *testing.T) {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	asks := func(amount string) string {
		return "containers: [{name: c, image: i, resources: {limits: {" + amount + "}}}]"
	}
	onNodes := func(expression string) string {
		return shopContainers + ", affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{" + expression + "}]}}}"
	}
	term := func(app, key string) string {
		return "{" + required + ": [{topologyKey: " + key + ", labelSelector: {matchLabels: {app: " + app + "}}}]}"
	}
	spread := func(key string) string {
		return shopContainers + ", topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: " + key + "}]"
	}
	const host, bareNode = "kubernetes.io/hostname", "{apiVersion: v1, kind: Node, metadata: {name: bare}}"
	for name, test := range map[string]struct{ spec, beside, why string }{
		"linux":            {spec: shopContainers + ", nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: arm64}"},
		"a worker":         {spec: onNodes("matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}]")},
		"a large pod":      {spec: asks("cpu: 96, memory: 512Gi")},
		"apart":            {spec: shopContainers + ", affinity: {podAntiAffinity: " + term("shop", host) + "}"},
		"together":         {spec: shopContainers + ", affinity: {podAffinity: " + term("shop", host) + "}"},
		"spread by zone":   {spec: spread("topology.kubernetes.io/zone")},
		"late company":     {spec: shopContainers + ", affinity: {podAffinity: " + term("db", host) + "}", beside: "{apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {" + shopContainers + "}}"},
		"an unknown label": {spec: shopContainers + ", nodeSelector: {disk: fast}", why: "node affinity/selector"},
		"another system":   {spec: onNodes("matchExpressions: [{key: kubernetes.io/os, operator: NotIn, values: [linux]}]"), why: "node affinity/selector"},
		"another node":     {spec: onNodes("matchFields: [{key: metadata.name, operator: In, values: [gone]}]"), why: "node affinity/selector"},
		"cpu":              {spec: asks("cpu: 5000"), why: "Insufficient cpu"},
		"memory":           {spec: asks("memory: 4Ei"), why: "Insufficient memory"},
		"a device":         {spec: asks("example.com/gpu: 1"), why: "Insufficient example.com/gpu"},
		"no company":       {spec: shopContainers + ", affinity: {podAffinity: " + term("db", host) + "}", why: "pod affinity rules"},
		"spread by rack":   {spec: spread("rack"), why: "missing required label"},
		"a bare Node":      {spec: asks("cpu: 5000"), beside: bareNode, why: "Insufficient cpu"},
	} {
		t.Run(name, func(t *testing.T) {
			timeline := "timeline:\n" + applyStep("0s", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {replicas: 2, selector: {matchLabels: {app: shop}}, "+
				"template: {metadata: {labels: {app: shop}}, spec: {"+test.spec+"}}}}")
			if test.beside == bareNode {
				timeline += applyStep("0s", test.beside)
			} else if test.beside != "" {
				timeline += applyStep("1m", test.beside)
			}
			p := play(t, idle(), timeline+`
measures:
  running: {count: {kind: Pod, selector: {app: shop}, where: "self.status.phase == 'Running'"}}
  stuck: {count: {kind: Pod, where: "self.status.phase == 'Pending' && self.status.?conditions.orValue([]).exists(c, c.?reason.orValue('') == 'Unschedulable' && c.message.contains('`+test.why+`'))"}}
`)
			if test.why == "" {
				p.wantMetric("running", 2)
			} else {
				p.wantMetric("stuck", 2)
			}
		})
	}
}

func TestADaemonSetThatSelectsNoNodeHasNoPod(t *testing.T) {
	for selector, want := range map[string]float64{"kubernetes.io/os: linux": 1, "disk: fast": 0} {
		play(t, idle(), "timeline:\n"+applyStep("0s", "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: shop}, spec: {selector: {matchLabels: {app: shop}}, "+
			"template: {metadata: {labels: {app: shop}}, spec: {nodeSelector: {"+selector+"}, "+shopContainers+"}}}}")+countUnready).wantMetric("pods", want)
	}
}
