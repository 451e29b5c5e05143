package scenario_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// oneStep puts one step on line 6.
func oneStep(text string) string { return "timeline:\n  - " + text + "\n" }

func atZero(verb string) string { return oneStep("{at: 0s, " + verb + "}") }

func repeated(verb string) string { return oneStep("{at: 0s, repeat: {count: 5000}, " + verb + "}") }

func oneReaction(rest string) string { return "reactions:\n  - {when: {kind: Widget}, " + rest + "}\n" }

func configMap(rest string) string {
	return "apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, " + rest + "}"
}

// TestRefusals has a mistake on the last line of each case, which the error must name.
func TestRefusals(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		// Keys and plain values.
		{"invarients: {}", `unknown key "invarients" (did you mean "invariants"?)`},
		{atZero("fault: {error: 500}, for: 1m"), `unknown key "for" here (it belongs under fault)`},
		{"${'env'}: {}", "unknown key"},
		{"duration: 2h", `duplicate key "duration" (the first is on line 4)`},
		{"start: yesterday", "is not a time"},
		{"start: 1999-12-31", "from 2000"},
		{"seed: 1.5", "a whole number"},
		{"timeline: {at: 0s}", "expected a list, found a map"},
		{"timeline:\n  -", "empty entry"},
		{"env: {A=B: c}", "cannot be an environment variable"},
		{"expect: {a: at(m, now) > 1}", "a value with a comma needs quotes"},
		{"converged: ''", "empty"},
		{"converged: ! done", "put the value in quotes"},
		{"converged: !done", "put the value in quotes"},

		// Durations.
		{"cluster: {latency: 5}", "5 is a bare number, and a duration needs a unit"},
		{"cluster: {latency: 5 minutes}", "is not a duration"},
		{"cluster: {latency: -5s}", "negative"},
		{"cluster: {latency: 99999d}", "limit of 50 years"},
		{"cluster: {latency: {p99: 1s}}", `needs the key "median"`},
		{"cluster: {latency: {median: 2s, p99: 1s}}", "below the median"},
		{"cluster: {latency: {median: 0s, p99: 1s}}", "every delay is zero"},
		{"params: {n: 5}\ncluster: {latency: '${n}'}", "bare number"},

		// Params and expressions.
		{"params: {widgets: 1}\nenv: {A: '${widgetts}'}", `"widgets"`},
		{"env: {A: '${1'}", "no closing brace"},
		{"env: {A: '${}'}", "empty"},
		{"env: {A: 'a${[1]}'}", "not a list"},
		{"env: {a: b, '${\"a\"}': c}", `duplicate key "a"`},
		{"params: {a: '${b}', b: '${a + 1}'}", "a uses b uses a"},
		{"params: {a-b: 1}", "so that CEL can say it"},
		{"params: {i: 1}", "means something else"},
		{"params: {a: 010}", "octal"},
		{"params: {errors: 1}", "name of a measure"},
		{"params: {spent: 1}", "name of a measure"},
		{"measures: {m: {calls: {}}}\nparams: {m: 1}", "name of a measure"},
		{"params: {l: [1]}\nconverged: \"'${l}' == ''\"", "inside a CEL string"},
		{"params: {s: [{at: 0s}]}\ntimeline: ${s}", "write each entry out"},

		// The cluster.
		{"cluster: {replicas: 0}", "too small"},
		{"cluster: {actors: {kublet: false}}", `unknown actor "kublet" (did you mean "kubelet"?)`},
		{"cluster: {actors: {kubelet: {satrt: 1s}}}", `unknown delay "satrt" (did you mean "start"?)`},
		{"cluster: {rbac: {deny: [{kind: Pod, verbs: [lsit]}]}}", `unknown API verb "lsit" (did you mean "list"?)`},
		{"cluster: {rbac: {deny: [{kind: Pod, verbs: []}]}}", "matches nothing"},
		{"cluster: {rbac: {deny: [{verbs: get}]}}", "needs kind or resources"},
		{"cluster: {rbac: {deny: [{kind: Pod, resources: [pods], verbs: get}]}}", "cannot go together"},
		{"cluster: {rbac: {deny: [{resources: [pod], verbs: get}]}}", `did you mean "pods"`},
		{"cluster: {rbac: {deny: [{resources: [pods/evict], verbs: get}]}}", `"eviction"`},
		{"cluster: {rbac: {deny: [{apiGroups: [app], resources: [deployments], verbs: get}]}}", `did you mean "apps"`},
		{"cluster: {rbac: {deny: [{apiGroups: [apps, bacth], resources: ['*'], verbs: get}]}}", `did you mean "batch"`},
		{"cluster: {rbac: {deny: [{apiGroups: [''], resources: [deployments], verbs: get}]}}", "unknown resource"},

		// Services.
		{"services: {clodu: {latency: 1s}}", `did you mean "cloud"`},
		{"services: {api: {}}", "stands for the API server"},
		{"services: {dns: {settings: {a: 1}}}", "settings go to a service's model"},
		{"services: {cloud: {replies: [{status: 200}]}}", "has a model"},
		{"services: {dns: {replies: [{path: zones}]}}", "starts with /"},
		{"services: {dns: {replies: [{path: '/['}]}}", "syntax error"},
		{"services: {dns: {rateLimit: {perSecond: 0}}}", "above zero"},
		{"services: {dns: {hosts: a.test}, mail: {hosts: [A.test]}}", "already belongs"},
		{"services: {dns: {hosts: 'https://a.test'}}", "expected a host name"},

		// Steps.
		{oneStep("{restart: {}}"), "needs at"},
		{oneStep("{at: 0s}"), "needs a verb"},
		{atZero("when: 'true', restart: {}"), "not both"},
		{atZero("restart: {}, delete: {kind: Pod}"), "both restart and delete"},
		{oneStep("{at: 61m, restart: {}}"), "after the end of the run"},
		{oneStep("{at: 1m, repeat: {count: 61, every: 1m}, restart: {}}"), "the last of 61 repetitions"},
		{oneStep("{at: 0s, optional: true, repeat: {count: 1000000, every: 10000d}, restart: {}}"), "limit"},
		{atZero("repeat: {count: -1}, restart: {}"), "too small"},
		{atZero("repeat: {count: '3'}, restart: {}"), "quotes make it text"},
		{atZero("repeat: {count: 1000001}, restart: {}"), "limit of 1000000"},
		{atZero("restart: {down: '${i}'}"), "i"},
		{repeated(configMap("data: {}")), "same objects 5000 times"},
		{oneStep("{at: 0s, repeat: {count: 600000}, apply: [&a {apiVersion: v1, kind: Secret, metadata: {name: 'a${i}'}}, {<<: *a, kind: ConfigMap}]}"), "limit of 1000000 objects"},

		// apply.
		{atZero("apply: "), "no objects"},
		{atZero("apply: one.yaml"), "expected a map or a list"},
		{atZero("apply: {flie: one.yaml}"), `did you mean "file"`},
		{atZero("apply: {file: none.yaml}"), `cannot read "none.yaml": file does not exist`},
		{atZero("apply: {file: /one.yaml}"), "from the scenario's folder"},
		{atZero("apply: {file: empty.yaml}"), "holds no objects"},
		{atZero("apply: {apiversion: v1, kind: Pod}"), `did you mean "apiVersion"`},
		{atZero("apply: {apiVersion: v1, kind: ConfigMpa, metadata: {name: a}}"), `did you mean "ConfigMap"`},
		{atZero("apply: {apiVersion: v1, kind: Deployment, metadata: {name: a}}"), "apps/v1"},
		{atZero("apply: {apiVersion: v1, kind: Secret}"), "no metadata.name"},
		{atZero("apply: {apiVersion: v1, kind: Binding, metadata: {name: a}}"), "not stored"},
		{atZero("apply: {apiVersion: v1, kind: Secret, metadata: {name: a, deletionTimestamp: 2026-01-01T00:00:00Z}}"), "add a delete step"},
		{atZero("apply: [{apiVersion: v1, kind: Secret, metadata: {name: a}}, {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default}}]"), "applied twice"},
		{atZero(configMap("dta: {}")), `ConfigMap: unknown field "dta" (did you mean "data"?)`},
		{atZero(configMap("data: {a: no}")), "ConfigMap.data.a: expected text, but kubectl reads no as the boolean false"},
		{atZero(configMap("data: {a: 010}")), "as the number 8"},
		{atZero(configMap("data: {y: a, on: b}")), `two keys here as "true"`},
		{atZero(configMap("data: [a]")), "expected a map, found a list"},
		{atZero("apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1.5}}"), "Widget.spec.size: expected a whole number"},
		{atZero("apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {free: .inf}}"), "not a number that JSON can hold"},
		{repeated(configMap("dta: {a: '${i}'}")), `did you mean "data"`},
		{repeated(configMap("immutable: '${i}'")), "expected true or false"},
		{repeated(configMap("data: {a: '${[1, 2][i]}'}")), "[1, 2][i]"},
		{repeated(configMap("data: {a: '${1 / (4999 - i)}'}")), "zero"},
		{atZero("repeat: {count: 0}, " + configMap("dta: {a: '${i}'}")), `did you mean "data"`},

		// patch, delete and set.
		{atZero("patch: {kind: Widget, name: a}"), `needs the key "merge"`},
		{atZero("patch: {kind: Widget, name: a, merge: {}}"), "change nothing"},
		{atZero("patch: {kind: Widget, name: a, merge: {spec: {sise: 1}}}"), `did you mean "size"`},
		{atZero("patch: {kind: Widget, name: a, merge: {status: {phase: A}}}"), "only with subresource: status"},
		{atZero("patch: {kind: Widget, name: a, subresource: status, merge: {spec: {size: 1}}}"), "cannot change spec"},
		{atZero("patch: {kind: Secret, name: a, subresource: status, merge: {data: {}}}"), "no status subresource"},
		{atZero("delete: {kind: Pod, name: }"), "name has no value"},
		{atZero("delete: {kind: Pod, name: ''}"), "name is empty"},
		{atZero("delete: {kind: Pod, selector: }"), "selector is empty"},
		{atZero("delete: {kind: Pod, name: a, selector: a=b}"), "not both"},
		{atZero("delete: {kind: Pod, selector: 'a in b'}"), "selector:"},
		{atZero("delete: {kind: Pod, selector: {matchLabels: {a: b}, matchExpression: []}}"), `"matchExpressions"`},
		{atZero("delete: {kind: Pod, selector: {a: {b: c}}}"), "expected text"},
		{atZero("delete: {kind: Node, namespace: a}"), "a Node has no namespace"},
		{atZero("delete: {kind: Pod, propagation: Forground}"), `"Foreground"`},
		{atZero("set: {service: dns, settings: {a: 1}}"), "needs a service that has a model"},
		{atZero("set: {service: cloud, settings: {}}"), "change nothing"},

		// fault.
		{atZero("fault: {service: cloud}"), "no effect"},
		{atZero("optional: true, fault: {service: cloud}"), "no effect"},
		{atZero("fault: {lostReply: false}"), "no effect"},
		{atZero("fault: {latency: 0s}"), "no effect"},
		{atZero("fault: {error: 200}"), "too small"},
		{atZero("fault: {error: 500, probability: 50}"), "limit of 1"},
		{atZero("fault: {error: 500, times: 0}"), "never fire"},
		{atZero("fault: {error: 500, for: 0s}"), "never fire"},
		{atZero("fault: {error: 500, lostReply: true}"), "error and lostReply cannot go together"},
		{atZero("fault: {error: 500, down: 1s}"), "after a crash"},
		{atZero("fault: {error: 500, service: clod}"), `did you mean "cloud"`},
		{atZero("fault: {error: 500, service: cloud, kind: Pod}"), "cannot go with service"},
		{atZero("fault: {error: 500, path: /a}"), "needs service"},
		{atZero("fault: {error: 500, operation: CreateAccount}"), "add service"},
		{atZero("fault: {error: 500, verb: [create, upate]}"), `did you mean "update"`},
		{atZero("fault: {error: 500, verb: }"), "no value"},
		{atZero("fault: {error: 500, kind: Secret, subresource: status}"), "unknown Secret subresource"},
		{atZero("fault: {dropWatch: true, service: cloud}"), "for the API server"},
		{atZero("fault: {dropWatch: true, error: 500}"), "write two faults"},
		{atZero("fault: {watchLag: 1s, verb: get}"), "acts on watches"},
		{atZero("fault: {overtaken: 1s, verb: [patch, get]}"), "acts on writes, so it cannot go with verb: get"},
		{atZero("fault: {overtaken: 1s, latency: 1s}"), "goes with no other effect"},
		{atZero("fault: {overtaken: 1s, service: cloud}"), "for the API server"},
		{atZero("fault: {overtaken: 0}"), "has no effect"},

		// Reactions.
		{"reactions:\n  - {restart: {}}", `needs the key "when"`},
		{"reactions:\n  - {when: {kind: Wigdet}, restart: {}}", `did you mean "Widget"`},
		{oneReaction("after: 2h, restart: {}"), "would never happen"},
		{oneReaction("delete: {kind: Pod, name: '${self.spec.sise}'}"), `"size"`},
		{oneReaction("patch: {kind: Widget, name: '${self.metadata.name}', merge: {spec: {sise: '${self.spec.size}'}}}"), `did you mean "size"`},
		{oneReaction("apply: {apiVersion: v1, kind: Secret, metadata: {name: '${self.metadata.name}'}, dta: {}}"), `did you mean "data"`},

		// Measures and checks.
		{"measures: {m: {}}", "exactly one of"},
		{"measures: {m: {better: lower}}", "exactly one of"},
		{"measures: {m: {calls: {}, better: lowr}}", `unknown direction "lowr" (did you mean "lower"?)`},
		{"measures: {m: {count: {kind: Pod}, created: {kind: Pod}}}", "exactly one of"},
		{"measures: {m: {sum: {kind: Pod}}}", `needs the key "of"`},
		{"measures: {m: {state: {service: dns, key: a}}}", "has a model"},
		{"measures: {m: {calls: {status: []}}}", "matches nothing"},
		{"measures: {m: {calls: {verb: get, operation: get}}}", "give one"},
		{"measures: {writes: {calls: {}}}", "built in"},
		{"measures: {spent: {calls: {}}}", "the system defines"},
		{"measures: {now: {calls: {}}}", "means something else"},
		{"measures: {'a b': {calls: {}}}", "a name has only"},
		{"show: [reconcile]", `unknown measure "reconcile" (did you mean "reconciles"?)`},
		{"show: [errors, errors]", "twice"},
		{"findings: {hotloop: fail}", `unknown finding kind "hotloop" (did you mean "hot-loop"?)`},
		{"findings: {fight: error}", "allow, fail, warn"},
		{"invariants: {a: true}\nexpect: {a: true}", "duplicate check name"},
		{"converged: true\nexpect: {converged: true}", "duplicate check name"},
		{"converged: {when: true, recoveryFrom: 2h}", "after the end"},
		{"converged: {when: true, ignoreBlips: 1h}", "nothing would count"},

		// Variants.
		{"variants: [{name: a}, {name: a}]", "duplicate variant name"},
		{"variants: [{config: {}}]", `needs the key "name"`},
		{"variants: [{name: a, timeline: []}]", `unknown key "timeline"`},
		{"variants: [{name: a, cluster: {latncy: 1s}}]", `did you mean "latency"`},
		{"params: {size: 1}\nvariants: [{name: a, params: {sise: 2}}]", `unknown param "sise" (did you mean "size"?)`},
		{"expect: {fast: true}\nvariants: [{name: default, expect: {fats: null}}]", `did you mean "fast"`},
		{"expect: {fast: true}\nvariants: [{name: default, fails: [fats]}]", `unknown check "fats" (did you mean "fast"?)`},
		{"variants: [{name: default, fails: [converged]}]", "unknown check"},
		{"variants: [{name: default, fails: [fight], findings: {fight: warn}}]", "findings sets it to warn"},
		{atZero("optional: true, restart: {}") + "variants: [{name: default, fails: ['timeline[0]']}]", "cannot fail"},
		{"---\n" + strings.Replace(head, "name: test\nduration: 1h", "duration: 1h\nname: test", 1), "duplicate scenario name"},
		{"---\n{apiVersion: v1, kind: Pod, metadata: {name: a}}", "put it under a step's apply"},
	} {
		file := head + strings.TrimSuffix(c.body, "\n") + "\n"
		t.Run(c.want, func(t *testing.T) {
			_, err := load(file, Input{})
			wantBad(t, err, fmt.Sprintf("s.yaml:%d: ", strings.Count(file, "\n")), c.want)
		})
	}
}

func TestRefusedHeads(t *testing.T) {
	for _, c := range []struct{ old, new, at, want string }{
		{"v1alpha1", "v1alpha2", "s.yaml:1: ", `did you mean "ctrlsim.dev/v1alpha1"`},
		{"ctrlsim.dev", "ctrlsim.io", "s.yaml:1: ", `did you mean "ctrlsim.dev/v1alpha1"`},
		{"Scenario", "Senario", "s.yaml:2: ", `did you mean "Scenario"`},
		{"name: test", "name: ' '", "s.yaml:3: ", "one line of text"},
		{"name: test", "metadata: {name: test}", "s.yaml:3: ", `unknown key "metadata"`},
		{"duration: 1h", "", "s.yaml:1: ", `needs the key "duration"`},
		{"1h", "0s", "s.yaml:4: ", "longer than zero"},
		{"1h", "3600", "s.yaml:4: ", "bare number"},
		{head, "- a\n", "s.yaml:1: ", "found a list"},
	} {
		_, err := load(strings.Replace(head, c.old, c.new, 1), Input{})
		wantBad(t, err, c.at, c.want)
	}
}

func TestFileOfObjectsIsToldFromAScenario(t *testing.T) {
	if _, err := load(widgetCRD+"---\napiVersion: v1\nkind: List\nitems: []\n", Input{}); !errors.Is(err, ErrManifests) {
		t.Errorf("objects: got %v, want ErrManifests", err)
	}
	if _, err := load(strings.Replace(head, "Scenario", "Senario", 1), Input{}); errors.Is(err, ErrManifests) {
		t.Errorf("a mistyped scenario would be passed over in a folder: %v", err)
	}
}

func TestErrorInAnAppliedFileNamesThatFile(t *testing.T) {
	_, err := load(head+atZero("apply: {file: ./bad.yaml}"), Input{})
	wantBad(t, err, "bad.yaml:4: ", `did you mean "data"`)
}

func TestMistakeThatShowsOnlyDuringTheRun(t *testing.T) {
	p := mustPlan(t, repeated(configMap("data: {a: '${1 / (4000 - i)}'}"))+oneReaction("after: '${self.spec.wait}', restart: {}"), Input{})
	_, err := p.Timeline[0].Action(4000)
	wantBad(t, err, "s.yaml:6: ", "zero")
	_, err = p.Reactions[0].After(map[string]any{"spec": map[string]any{"wait": "soon"}})
	wantBad(t, err, "s.yaml:8: ", "not a duration")
}
