package sim_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// withEdge has the cluster edge-1 with its kubeconfig in a Secret, and a cluster that nobody uses. It begins a timeline.
const withEdge = `
clusters: {edge-1: {}, spare: {}}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: edge}, stringData: {value: "${clusters.edge-1.kubeconfig}"}}}
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}, data: {v: one}}}
`

func edgeConfig(ctx context.Context, mgr manager.Manager) (*rest.Config, error) {
	s := secret("edge")
	if err := mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(s), s); err != nil {
		return nil, err
	}
	return clientcmd.RESTConfigFromKubeConfig(s.Data["value"])
}

// mirroring keeps a copy of each ConfigMap in the cluster of the Secret, and watches both. Change, if not nil, has a say in each copy.
func mirroring(change func(*corev1.ConfigMap)) sim.System {
	return setUp(func(ctx context.Context, mgr manager.Manager, _ *sim.Env) error {
		config, err := edgeConfig(ctx, mgr)
		if err != nil {
			return err
		}
		config.QPS = -1
		edge, err := cluster.New(config)
		if err != nil {
			return err
		}
		if err := mgr.Add(edge); err != nil {
			return err
		}
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
			WatchesRawSource(source.Kind(edge.GetCache(), &corev1.ConfigMap{}, &handler.TypedEnqueueRequestForObject[*corev1.ConfigMap]{})).
			Complete(reconcile.AsReconciler(mgr.GetClient(), mirror{edge.GetClient(), change}))
	})
}

type mirror struct {
	edge   client.Client
	change func(*corev1.ConfigMap)
}

func (m mirror) Reconcile(ctx context.Context, own *corev1.ConfigMap) (ctrl.Result, error) {
	copied := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: own.Namespace, Name: own.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, m.edge, copied, func() error {
		if copied.Data = maps.Clone(own.Data); m.change != nil {
			m.change(copied)
		}
		return nil
	})
	return ctrl.Result{}, err
}

func TestAControllerReachesAndWatchesAFurtherCluster(t *testing.T) {
	var dump bytes.Buffer
	p := play(t, mirroring(nil), withEdge+`
  - {at: 0s, cluster: spare, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}, data: {v: spare}}}
  - {at: 1m, cluster: edge-1, patch: {kind: ConfigMap, name: w, merge: {data: {v: drift}}}}
  - {at: 2m, delete: {cluster: edge-1, kind: ConfigMap, name: w}}
  - {at: 3m, cluster: main, patch: {kind: ConfigMap, name: w, merge: {data: {v: two}}}}
measures:
  here: {count: {kind: ConfigMap, name: w}}
  gone: {deleted: {kind: ConfigMap}}
  there: {count: {cluster: edge-1, kind: ConfigMap, name: w, where: "self.data.v == 'two'"}}
  elsewhere: {changed: {cluster: spare, kind: ConfigMap}}
  sentHere: {calls: {verb: write, kind: ConfigMap}}
  sentThere: {calls: {cluster: edge-1, verb: write, name: w}}
`, func(o *runopts.Options) { o.Dump = &dump })
	p.wantFailed()
	for name, want := range map[string]float64{"here": 1, "gone": 0, "there": 1, "elsewhere": 0, "sentHere": 0, "sentThere": 4} {
		p.wantMetric(name, want)
	}
	p.wantCount("configmap created ConfigMap default/w in cluster edge-1", 2)
	p.wantCount("(watch ConfigMap default/w in cluster edge-1)", 6)
	p.wantCount("(watch ConfigMap default/w)", 2)
	if n := strings.Count(dump.String(), "\n  name: w\n"); n != 3 {
		t.Errorf("the dump has w %d times", n)
	}
	mustSay(t, dump.String(), "--- # cluster: spare\napiVersion: v1\ndata:\n  v: spare\nkind: ConfigMap\nmetadata:\n  annotations:\n    ctrlsim.dev/cluster: spare\n")
	identities := map[any]bool{}
	for _, e := range p.events {
		if e.Type == trace.TypeChange && e.Object.Kind == "Namespace" && e.Object.Name == "default" {
			metadata := e.Change.New["metadata"].(map[string]any)
			identities[metadata["uid"]], identities[metadata["resourceVersion"]] = true, true
		}
	}
	if len(identities) != 6 {
		t.Errorf("three namespaces have the UIDs and versions %v", identities)
	}
}

func TestARunWithAFurtherClusterRepeats(t *testing.T) {
	const body = withEdge + `
  - {at: 0s, repeat: {count: 12}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "c${i}"}, data: {v: one}}}
  - {at: 1m, fault: {cluster: edge-1, outage: true, for: 1m}}
  - {at: 90s, cluster: edge-1, patch: {kind: ConfigMap, namespace: default, merge: {data: {v: drift}}}}
  - {at: 5m, restart: {}}
`
	hashes := map[string]bool{}
	for range 5 {
		hashes[play(t, mirroring(nil), body).TraceHash] = true
	}
	if len(hashes) != 1 {
		t.Errorf("five runs have %d hashes", len(hashes))
	}
}

func TestAHotLoopThroughAFurtherClusterIsFound(t *testing.T) {
	p := play(t, mirroring(func(c *corev1.ConfigMap) { c.Data = map[string]string{"at": time.Now().Format(time.RFC3339Nano)} }), withEdge+"duration: 5s")
	mustSay(t, p.finding("hot-loop").Object, "in cluster edge-1")
}

// probing calls probe each minute with a clientset for the cluster of the Secret, and gives what it said.
func probing(said *[]string, adjust func(*rest.Config), probe func(context.Context, work, *kubernetes.Clientset) string) sim.System {
	return running(func(ctx context.Context, w work) error {
		config, err := edgeConfig(ctx, w.mgr)
		if err != nil {
			return err
		}
		adjust(config)
		edge, err := kubernetes.NewForConfig(config)
		for ; err == nil && ctx.Err() == nil; time.Sleep(time.Minute) {
			*said = append(*said, probe(ctx, w, edge))
		}
		return err
	})
}

func listNodes(ctx context.Context, _ work, edge *kubernetes.Clientset) string {
	_, err := edge.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	return fmt.Sprint(err)
}

func TestAnOutageTakesOneClusterAwayWhole(t *testing.T) {
	var said []string
	p := play(t, probing(&said, func(*rest.Config) {}, func(ctx context.Context, w work, edge *kubernetes.Clientset) string {
		_, health := edge.Discovery().RESTClient().Get().AbsPath("/").DoRaw(ctx)
		_, leases := edge.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{})
		return fmt.Sprint(health == nil, leases == nil, w.mgr.GetAPIReader().List(ctx, &corev1.NodeList{}) == nil)
	}), withEdge+`
  - {at: 30s, cluster: edge-1, fault: {outage: true, for: 1m}}
  - {at: 90s, fault: {error: 500, for: 1m}}
  - {at: 0s, fault: {cluster: spare, outage: true}}
duration: 3m30s
`)
	if got, want := strings.Join(said, "; "), "true true true; false false true; true true false; true true true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	p.wantFailed("timeline[4]")
	mustSay(t, p.Checks[0].Message, "outage on the API in cluster spare")
}

func TestAnOutageBreaksWatchesUntilItEnds(t *testing.T) {
	p := play(t, mirroring(nil), withEdge+`
  - {at: 1m, fault: {cluster: edge-1, outage: true, for: 2m}}
  - {at: 2m, cluster: edge-1, delete: {kind: ConfigMap, name: w}}
`)
	p.wantFailed()
	if made := p.wantCount("created ConfigMap default/w in cluster edge-1", 2); made[1] < 3*time.Minute {
		t.Errorf("the copy was made again at %s", made[1])
	}
	p.wantCount("sent create ConfigMap default/w in cluster edge-1", 2)
}

func TestAFurtherClusterKnowsACallerByItsToken(t *testing.T) {
	for token, want := range map[string]string{"admin-of-edge-1": "<nil>", "admin-of-spare": "Unauthorized", "": `"system:anonymous" cannot list`} {
		var said []string
		play(t, probing(&said, func(c *rest.Config) { c.BearerToken = token }, listNodes), withEdge+"duration: 10s")
		mustSay(t, said[0], want)
	}
}

func TestAFurtherClusterHasSettingsOfItsOwn(t *testing.T) {
	var said []string
	p := play(t, probing(&said, func(*rest.Config) {}, listNodes), strings.Replace(withEdge, "edge-1: {}",
		"edge-1: {latency: 4s, rbac: {deny: [{kind: Node, verbs: list}]}, actors: {replicaSets: false}}", 1)+`
  - at: 0s
    repeat: {count: 2}
    cluster: "${['edge-1', 'spare'][i]}"
    apply: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: r}, spec: {selector: {matchLabels: {a: b}},
      template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: app}]}}}}
  - {at: 5s, apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]}}
duration: 10s
`)
	p.wantAt("sent list Node in cluster edge-1: 403", 2*time.Second)
	p.wantCount("created Pod", 1)
	p.wantCount("created ReplicaSet default/r in cluster", 2)
	p.wantFailed("forbidden")
	mustSay(t, p.finding("forbidden").Message, "list nodes in cluster edge-1")
}

func TestReactionsFollowOneClusterAndActOnAny(t *testing.T) {
	p := play(t, idle(), withEdge+`
  - {at: 1m, cluster: edge-1, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}, data: {to: spare}}}
reactions:
  - {cluster: edge-1, when: {kind: ConfigMap, name: w}, apply: {apiVersion: v1, kind: Secret, metadata: {name: both}}}
  - {when: {cluster: edge-1, kind: ConfigMap, name: w}, apply: {apiVersion: v1, kind: Secret, metadata: {name: same}}}
  - {when: {cluster: edge-1, kind: ConfigMap, name: w}, cluster: "${self.data.to}", apply: {apiVersion: v1, kind: Secret, metadata: {name: computed}}}
  - {when: {cluster: main, kind: ConfigMap, name: w}, cluster: spare, apply: {apiVersion: v1, kind: Secret, metadata: {name: across}}}
`)
	p.wantFailed()
	p.wantAt("created Secret default/both in cluster edge-1", time.Minute)
	p.wantAt("created Secret default/same in cluster edge-1", time.Minute)
	p.wantAt("created Secret default/computed in cluster spare", time.Minute)
	p.wantAt("created Secret default/across in cluster spare", 0)
}

func TestAFurtherClusterHasTheSystemsCRDsOnlyIfAsked(t *testing.T) {
	system := idle()
	system.CRDs = fstest.MapFS{"gears.yaml": {Data: []byte(twoVersions)}}
	p := play(t, system, `
clusters: {bare: , equipped: {systemCRDs: true}}
timeline:
  - {at: 0s, cluster: bare, apply: {apiVersion: ctrlsim.dev/v2, kind: Gear, metadata: {name: g}}}
  - {at: 0s, cluster: equipped, apply: {apiVersion: ctrlsim.dev/v2, kind: Gear, metadata: {name: g}}}
`)
	p.wantFailed("timeline[0]")
	mustSay(t, p.Checks[0].Expected, "Gear default/g in cluster bare")
}

func TestAClientIsBuiltFromTheParts(t *testing.T) {
	const body = `
clusters: {edge: {}}
config: {server: "${clusters.edge.server}", token: "${clusters.edge.token}", ca: "${clusters.edge.ca}"}
measures: {listed: {calls: {cluster: edge, kind: Node, status: 200}}}
`
	fromParts := func(base func(*rest.Config, string) *rest.Config) sim.System {
		return running(func(ctx context.Context, w work) error {
			var parts struct{ Server, Token, CA string }
			if err := w.env.Config(&parts); err != nil {
				return err
			}
			config := base(w.mgr.GetConfig(), parts.CA)
			config.Host, config.BearerToken = parts.Server, parts.Token
			listNodes(ctx, w, kubernetes.NewForConfigOrDie(config))
			return nil
		})
	}
	play(t, fromParts(func(own *rest.Config, _ string) *rest.Config { return rest.CopyConfig(own) }), body).wantMetric("listed", 1)
	withCA := fromParts(func(_ *rest.Config, ca string) *rest.Config {
		return &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: []byte(ca)}}
	})
	if patched.Enabled {
		play(t, withCA, body).wantMetric("listed", 1)
	} else {
		refused(t, withCA, body, false, "when it is given a CA", "ctrlsim go test")
	}
}

func TestWhatAFurtherClusterCannotDoIsRefused(t *testing.T) {
	refused(t, idle(), withEdge+`
  - at: 0s
    cluster: spare
    apply: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: h}, webhooks: [{name: h.ctrlsim.dev,
      admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore, clientConfig: {service: {name: s, namespace: s, path: /check}},
      rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}]}
  - {at: 1m, cluster: spare, apply: {apiVersion: v1, kind: Secret, metadata: {name: s}}}
`, false, "not modelled: in cluster spare, the webhook at /check; only the main cluster can call webhooks")
	refused(t, idle(), withEdge+`
  - {at: 0s, cluster: spare, apply: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}}}
measures: {forgot: {count: {kind: Secret, namespace: shop}}}
`, true, "test.yaml:12", `namespace "shop"`)
}

// configMaps is a measure in Go of those that exist.
type configMaps map[string]bool

func (c configMaps) Value() float64 { return float64(len(c)) }

func (c configMaps) Observe(before, after *unstructured.Unstructured) error {
	if after == nil {
		delete(c, before.GetName())
	} else if after.GetKind() == "ConfigMap" {
		c[after.GetName()] = true
	}
	return nil
}

func TestAMeasureInGoSeesOnlyTheMainCluster(t *testing.T) {
	system := idle()
	system.Measures = map[string]func() sim.Measure{"maps": func() sim.Measure { return configMaps{} }}
	play(t, system, withEdge+`
  - {at: 1m, cluster: spare, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}
  - {at: 2m, cluster: spare, delete: {kind: ConfigMap, name: w}}
`).wantMetric("maps", 1)
}

func TestMovingAnObjectToAnotherClusterIsNoReplacement(t *testing.T) {
	// It moves on each minute, until the run ends.
	p := play(t, running(func(ctx context.Context, w work) error {
		var servers struct {
			All []struct{ Server, Token string }
		}
		if err := w.env.Config(&servers); err != nil {
			return err
		}
		for _, c := range servers.All {
			secrets := kubernetes.NewForConfigOrDie(&rest.Config{Host: c.Server, BearerToken: c.Token}).CoreV1().Secrets("default")
			if _, err := secrets.Create(ctx, secret("lodger"), metav1.CreateOptions{}); err != nil {
				return err
			}
			time.Sleep(time.Minute)
			if err := secrets.Delete(ctx, "lodger", metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
		return nil
	}), `
duration: 7m30s
clusters: {a: , b: , c: , d: , e: , f: , g: , h: }
config: {all: "${clusters.map(c, {'server': clusters[c].server, 'token': clusters[c].token})}"}
`)
	p.wantCount("created Secret default/lodger", 8)
	p.wantFailed()
}
