package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestAVariantChangesTheClustersAndWhatExpressionsKnowOfThem(t *testing.T) {
	const body = `clusters: {a: {latency: 1s}, "007": {}}
params: {servers: "${clusters.map(c, clusters[c].server).join(' ')}"}
env: {SERVERS: "${servers}", CONFIG: "${clusters.007.kubeconfig}", TEXT: "${'clusters.b.ca'}"}
variants: [{name: other, clusters: {a: null, c: {watchLag: 2s}}}]
`
	for variant, want := range map[string]string{"default": "007 3ms 2ms a 1s 2ms ", "other": "007 3ms 2ms c 3ms 2s "} {
		p, got := mustPlan(t, body, Input{Variant: variant}), ""
		for _, c := range p.Clusters {
			got += fmt.Sprintf("%s %s %s ", c.Name, c.Latency.Median, c.WatchLag.Median)
		}
		if servers := "https://" + p.Clusters[0].Host() + " https://" + p.Clusters[1].Host(); got != want || p.Env["SERVERS"] != servers || p.Env["TEXT"] != "clusters.b.ca" {
			t.Errorf("%s: got %q and %v, want %q", variant, got, p.Env, want)
		}
		config, err := clientcmd.RESTConfigFromKubeConfig([]byte(p.Env["CONFIG"]))
		if err != nil || config.Host != "https://"+p.Clusters[0].Host() || config.BearerToken != p.Clusters[0].Token() {
			t.Errorf("the kubeconfig gives %v (%v)", config, err)
		}
	}
}

func TestAParamMayBeCalledClustersWhereThereAreNone(t *testing.T) {
	if p := mustPlan(t, "params: {clusters: {count: 2}}\nenv: {N: '${clusters.count}'}", Input{}); p.Env["N"] != "2" {
		t.Errorf("got %v", p.Env)
	}
}

func TestMistakesAboutClusters(t *testing.T) {
	const (
		edge     = "clusters: {edge: {}}\n"
		aSecret  = "apply: {apiVersion: v1, kind: Secret, metadata: {name: s}}"
		nearEdge = `unknown cluster "egde" (did you mean "edge"?)`
	)
	step := func(text string) string { return edge + "timeline: [{at: 0s, " + text + "}]" }
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprintf("c%d: {}", i))
	}
	for _, c := range [][2]string{
		{step("cluster: egde, " + aSecret), nearEdge},
		{step("delete: {cluster: egde, kind: Pod}"), nearEdge},
		{step("fault: {cluster: egde, outage: true}"), nearEdge},
		{step(`repeat: {count: 2}, cluster: "${['edge', 'egde'][i]}", ` + aSecret), nearEdge},
		{edge + "measures: {m: {count: {cluster: egde, kind: Pod}}}", nearEdge},
		{edge + "measures: {m: {calls: {cluster: egde}}}", nearEdge},
		{edge + "reactions: [{when: {cluster: egde, kind: Pod}, delete: {kind: Pod}}]", nearEdge},
		{edge + "reactions: [{cluster: egde, when: {cluster: edge, kind: Pod}, restart: {}}]", nearEdge},
		{step("cluster: '', " + aSecret), `unknown cluster ""`},
		{step("cluster: [edge], " + aSecret), "expected text"},
		{"\ntimeline: [{at: 0s, cluster: edge, " + aSecret + "}]", "the scenario has no `clusters`"},
		{step("cluster: edge, restart: {}"), "this restart is not about a cluster"},
		{step("cluster: edge, fault: {service: cloud, error: 500}"), "this fault is not about a cluster"},
		{step("fault: {cluster: edge, service: cloud, error: 500}"), "cannot go with service"},
		{step("fault: {outage: true, kind: Pod}"), "cannot go with kind"},
		{step("fault: {outage: true, error: 500}"), "cannot go together"},
		{step("apply: {apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {ctrlsim.dev/cluster: edge}}}"), `dumped from the cluster "edge"`},
		{edge + "env: {A: '${clusters.egde.token}'}", `did you mean "edge"`},
		{edge + "env: {A: '${clusters.edge.kubeconfg}'}", `did you mean "kubeconfig"`},
		{edge + "params: {clusters: 3}", "that name stands for them"},
		{"\nclusters: {main: {}}", "names the main cluster"},
		{"\nclusters: {Edge: {}}", "lower-case letters"},
		{"\nclusters: ${all}", "write each entry out"},
		{"\nclusters: {edge: {replicas: 2}}", "give it under `cluster`"},
		{"\nclusters: {edge: {controlPlane: real}}", "controlPlane cannot be chosen for a further cluster"},
		{"\nclusters: {" + strings.Join(many, ", ") + "}", "limit of 100 further clusters"},
	} {
		_, err := load(head+c[0], Input{})
		wantBad(t, err, "s.yaml:6: ", c[1])
	}
}

func TestEndpointsAreLeftToTheScenarioOnlyInTheClusterThatGetsThem(t *testing.T) {
	p := mustPlan(t, `
clusters: {edge: {}}
timeline: [{at: 0s, cluster: edge, apply: {apiVersion: v1, kind: Endpoints, metadata: {name: db}}}]
`, Input{})
	equal(t, "supplied", [][]Supplied{p.Cluster.Supplied, p.Clusters[0].Supplied}, [][]Supplied{nil, {{Kind: "Endpoints", Namespace: "default", Service: "db"}}})
}
