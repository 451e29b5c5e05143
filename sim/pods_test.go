package sim_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlsim/ctrlsim/sim"
)

const (
	database = `
timeline:
  - at: 0s
    apply:
      - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{name: api, port: 80, targetPort: 8008}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db}}, spec: {containers: [{name: db, image: "postgres:17", ports: [{containerPort: 8008}]}]}}
`
	firstPod = "http://10.128.0.1:8008"
)

func rules(entries ...string) string {
	return "cluster:\n  pods:\n    - " + strings.Join(entries, "\n    - ") + "\n"
}

// visitor is a controller that talks to the pod db-0, and notes what it hears.
type visitor struct {
	work
	ctx   context.Context
	heard *[]string
}

// visiting returns a system that begins to visit at 1m.
func visiting(heard *[]string, visit func(visitor)) sim.System {
	return running(func(ctx context.Context, w work) error {
		time.Sleep(time.Minute)
		visit(visitor{w, ctx, heard})
		return nil
	})
}

func hear(t *testing.T, body string, visit func(visitor), want ...string) played {
	t.Helper()
	var heard []string
	p := play(t, visiting(&heard, visit), body)
	if !slices.Equal(heard, want) {
		t.Errorf("heard\n%q\nwant\n%q", heard, want)
	}
	return p
}

func (v visitor) note(text string, err error) {
	if err != nil {
		text += "!" + err.Error()
	}
	*v.heard = append(*v.heard, text)
}

func (v visitor) api() kubernetes.Interface { return kubernetes.NewForConfigOrDie(v.mgr.GetConfig()) }

func (v visitor) exec(protocol, stdin string, command ...string) {
	var stdout, stderr bytes.Buffer
	streams := remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr}
	if stdin != "" {
		streams.Stdin = strings.NewReader(stdin)
	}
	address := v.api().CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("db-0").SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: command, Stdin: stdin != "", Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	spdy, spdyErr := remotecommand.NewSPDYExecutor(v.mgr.GetConfig(), http.MethodPost, address)
	socket, socketErr := remotecommand.NewWebSocketExecutor(v.mgr.GetConfig(), http.MethodGet, address.String())
	both, err := remotecommand.NewFallbackExecutor(socket, spdy, httpstream.IsUpgradeFailure)
	if err = errors.Join(spdyErr, socketErr, err); err == nil {
		err = map[string]remotecommand.Executor{"spdy": spdy, "websocket": socket, "both": both}[protocol].StreamWithContext(v.ctx, streams)
	}
	if v.ctx.Err() != nil {
		return // the run has ended, and client-go does not wait for its writers then
	}
	v.note(stdout.String()+"|"+stderr.String(), err)
}

func (v visitor) http(method, address string) {
	request, _ := http.NewRequestWithContext(v.ctx, method, address, nil)
	response, err := http.DefaultClient.Do(request)
	if errors.Is(err, syscall.ECONNREFUSED) {
		v.note("refused", nil)
	} else if err != nil {
		v.note("", errors.Unwrap(err))
	} else {
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		v.note(fmt.Sprint(response.StatusCode, " ", string(body)), err)
	}
}

func (v visitor) logs(options corev1.PodLogOptions) {
	text, err := v.api().CoreV1().Pods("default").GetLogs("db-0", &options).Do(v.ctx).Raw()
	if err != nil {
		text = nil
	}
	v.note(string(text), err)
}

func TestCommandsAreAnsweredInEveryProtocol(t *testing.T) {
	large := strings.Repeat("row ", 50_000)
	script := database + rules(`{image: postgres, exec: [
        {command: [psql, "*"], stdin: "*recovery*", stdout: "f on ${self.metadata.name}", operation: query},
        {command: "psql *", stdout: `+large+`.},
        {command: pg_ctl stop, stderr: no server, exitCode: 3, latency: 2m}]}`) + `
measures:
  queries: {calls: {service: pods, operation: query, name: db-0}}
  elsewhere: {calls: {service: pods, name: db-1}}
  failures: {calls: {service: pods, status: 500}}
`
	for _, protocol := range []string{"spdy", "websocket", "both"} {
		visit := func(v visitor) {
			v.exec(protocol, "select pg_is_in_recovery()\n", "psql", "-t")
			v.exec(protocol, large, "psql", "-t")
			v.exec(protocol, "", "pg_ctl", "stop")
		}
		want := []string{"f on db-0|", large + ".|", "|no server!command terminated with exit code 3"}
		p := hear(t, script, visit, want...)
		p.wantFailed()
		for name, want := range map[string]float64{"queries": 1, "elsewhere": 0, "failures": 1, "writes": 0} {
			p.wantMetric(name, want)
		}
		p.wantAt("pg_ctl stop", 2*time.Minute)
		if again := hear(t, script, visit, want...); again.TraceHash != p.TraceHash {
			t.Errorf("two runs with %s differ", protocol)
		}
	}
}

func TestExecNeedsItsVerbAndARunningContainer(t *testing.T) {
	var heard []string
	play(t, visiting(&heard, func(v visitor) {
		v.exec("websocket", "", "ls")
		v.exec("both", "", "ls")
		time.Sleep(8 * time.Minute)
		v.exec("spdy", "", "ls")
	}), database+rules(`{image: postgres, exec: [{stdout: data}]}`, `{image: postgres, from: 2m, crash: {after: 0s}}`)+
		"  rbac: {deny: [{kind: Pod, subresource: exec, verbs: [get]}]}\n")
	if len(heard) != 3 || !strings.Contains(heard[0], `cannot get resource "pods/exec"`) || heard[1] != "data|" || !strings.Contains(heard[2], `container not found ("db")`) {
		t.Errorf("heard %q", heard)
	}
}

func TestACommandEndsWithItsContainer(t *testing.T) {
	for _, crash := range []string{"70s", "110s"} {
		hear(t, database+rules(`{image: postgres, optional: true, exec: [{stdout: saved, latency: 1m}]}`, `{image: postgres, from: `+crash+`, crash: {times: 1}}`),
			func(v visitor) { v.exec("spdy", "", "backup") }, "|!Internal error occurred: error executing command in container: container is not running").wantFailed()
	}
}

func TestHTTPReachesAPodInEveryWay(t *testing.T) {
	hear(t, database+"  - {at: 5m, delete: {kind: Pod, name: db-0}}\n"+rules(
		`{image: postgres, state: primary, http: [{path: /role, body: {role: primary, ip: "${self.status.podIP}"}}]}`,
		`{selector: app=db, http: [{path: /role, status: 503, body: replica}, {method: POST, path: /promote, becomes: primary}]}`,
	), func(v visitor) {
		v.http("GET", firstPod+"/role")
		v.http("POST", "http://db.default.svc/promote")
		proxied := func() {
			text, err := v.api().CoreV1().Services("default").ProxyGet("", "db", "api", "role", nil).DoRaw(v.ctx)
			v.note(fmt.Sprint(err != nil, " ", strings.Contains(string(text), "primary"), " ", strings.Contains(string(text), "no endpoints")), nil)
		}
		proxied()
		text, err := v.api().CoreV1().Pods("default").ProxyGet("", "db-0", "", "role", nil).DoRaw(v.ctx)
		v.note(string(text), err)
		time.Sleep(5 * time.Minute)
		v.http("GET", firstPod+"/role")
		v.http("GET", "http://db.default/role")
		v.http("GET", "http://other.default/role")
		proxied()
	}, "503 replica", "200 ", "false true false", `{"ip":"10.128.0.1","role":"primary"}`, "refused", "refused", "!dial tcp: lookup other.default: no such host", "true false true").wantFailed()
}

func TestFaultsStrikeWhatPodsAnswer(t *testing.T) {
	hear(t, database+`
  - {at: 0s, fault: {service: pods, operation: promote, kind: Pod, name: db-0, error: 503, times: 1}}
  - {at: 0s, fault: {service: pods, operation: promote, lostReply: true, times: 1}}
`+rules(`{image: postgres, state: primary, http: [{body: primary}]}`, `{image: postgres, http: [{body: replica}], exec: [{operation: promote, becomes: primary}]}`),
		func(v visitor) {
			for _, protocol := range []string{"spdy", "websocket"} {
				v.exec(protocol, "", "promote")
				v.http("GET", firstPod)
			}
		}, "|!Internal error occurred: error executing command in container: Service Unavailable", "200 replica",
		"|!Internal error occurred: error executing command in container: timeout awaiting the reply", "200 primary").wantFailed()
}

func TestLogsObeyTheirOptions(t *testing.T) {
	hear(t, database+"  - {at: 5m, delete: {kind: Pod, name: db-0}}\n"+rules(`{image: postgres, until: 2m, logs: "one\ntwo\n"}`, `{image: postgres, logs: "one\ntwo\n${self.metadata.name}"}`),
		func(v visitor) {
			v.logs(corev1.PodLogOptions{TailLines: new(int64(1)), Timestamps: true})
			v.logs(corev1.PodLogOptions{LimitBytes: new(int64(5))})
			v.logs(corev1.PodLogOptions{SinceSeconds: new(int64(10))})
			v.logs(corev1.PodLogOptions{Previous: true})
			v.logs(corev1.PodLogOptions{Container: "other"})
			v.logs(corev1.PodLogOptions{Follow: true})
		}, "2026-01-01T00:00:02.000000000Z two\n", "one\nt", "", "!the server rejected our request for an unknown reason (get pods db-0)",
		"!the server rejected our request for an unknown reason (get pods db-0)", "one\ntwo\ndb-0\n").wantFailed()
}

func TestARequestWithNoReplyStopsTheRun(t *testing.T) {
	const webhook = `  - {at: 0s, apply: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: guard}, webhooks: [
      {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://a.example.com"},
       rules: [{apiGroups: [""], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec]}]}]}}
`
	some := rules(`{image: postgres, exec: [{command: ls}], http: [{path: /a}]}`)
	for _, c := range []struct {
		script, want string
		visit        func(visitor)
	}{
		{"", `{image: "postgres:17", exec: [{command: "ls -l", stdout: "..."}]}`, func(v visitor) { v.exec("spdy", "", "ls", "-l") }},
		{some, `the command "ls -l" in the container db of the pod default/db-0`, func(v visitor) { v.exec("websocket", "", "ls", "-l") }},
		{some, `http: [{port: 8008, method: GET, path: "/b"`, func(v visitor) { v.http("GET", firstPod+"/b") }},
		{some, "port 80 of the pod default/db-0", func(v visitor) { v.http("GET", "http://10.128.0.1/a") }},
		{some, `logs: "..."`, func(v visitor) { v.logs(corev1.PodLogOptions{}) }},
		{"", "services/proxy", func(v visitor) {
			_, _ = v.api().CoreV1().Services("default").ProxyGet("", "db", "80", "", nil).DoRaw(v.ctx)
		}},
		{some, "a look-up of kubernetes.ctrlsim.invalid", func(v visitor) {
			address, _ := url.Parse(v.mgr.GetConfig().Host + "/api/v1/namespaces/default/pods/db-0/exec?command=ls&stdout=1")
			executor, _ := remotecommand.NewSPDYExecutor(ctrl.GetConfigOrDie(), http.MethodPost, address)
			_ = executor.StreamWithContext(v.ctx, remotecommand.StreamOptions{Stdout: io.Discard})
		}},
		{webhook + some, "ValidatingWebhookConfiguration guard", func(v visitor) { v.exec("spdy", "", "ls") }},
	} {
		refused(t, visiting(new([]string), c.visit), database+c.script, false, "not modelled", c.want)
	}
}

func TestARuleThatIsNeverUsedFails(t *testing.T) {
	hear(t, database+rules(
		`{image: postgres, http: [{path: /a}, {path: /b, optional: true}]}`, `{image: postgres, http: [{path: /a}]}`, `{image: "postgres:16", crash: {}}`,
		`{image: postgres, from: 1m, pull: {error: denied}}`, `{image: mysql, logs: ready, optional: true}`,
	), func(v visitor) { v.http("GET", firstPod+"/a") }, "200 ").wantFailed("pods[1]", "pods[2]", "pods[3]")
}

func TestMistakesInRulesAreBadInput(t *testing.T) {
	for rule, want := range map[string]string{
		`{logs: a}`:                                                 "image or selector",
		`{image: a}`:                                                "does nothing",
		`{image: a, logs: a, state: primray}`:                       `state "primray"`,
		`{image: a, logs: a, from: 2m, until: 1m}`:                  "later than from",
		`{image: a, exec: [{exitCode: 300}]}`:                       "255",
		`{image: a, http: [{status: ok}]}`:                          "expected a number",
		`{image: a, logs: "${self.metadata.nname}"}`:                "nname",
		`{image: a, logs: a, where: self.spec.nodeNam}`:             "nodeNam",
		`{image: postgres, logs: "${self.metadata.labels.absent}"}`: "absent",
	} {
		refused(t, visiting(new([]string), func(v visitor) { v.logs(corev1.PodLogOptions{}) }), database+rules(rule), true, want)
	}
	refused(t, idle(), rules(`{image: a, logs: a}`)+"services: {pods: {latency: 1s}}", true, `the service "pods"`)
}

// states returns when the first container of a pod came into each state, in whole seconds.
func (p played) states() string {
	var all []string
	last := ""
	for _, e := range p.events {
		if e.Change == nil || e.Object.Kind != "Pod" || e.Change.New == nil {
			continue
		}
		containers, _ := e.Change.New["status"].(map[string]any)["containerStatuses"].([]any)
		if len(containers) == 0 {
			continue
		}
		c, now := containers[0].(map[string]any), "running"
		for _, state := range c["state"].(map[string]any) {
			if reason := state.(map[string]any)["reason"]; reason != nil {
				now = fmt.Sprint(reason)
			}
		}
		if now = fmt.Sprint(now, "/", c["restartCount"], map[any]string{true: "/ready"}[c["ready"]]); now != last {
			all, last = append(all, fmt.Sprint(e.At.Truncate(time.Second), " ", now)), now
		}
	}
	return strings.Join(all, ", ")
}

func (p played) wantStates(want string) {
	p.t.Helper()
	p.wantFailed()
	if got := p.states(); got != want {
		p.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAPullFailsAndIsTriedAgain(t *testing.T) {
	p := play(t, idle(), database+rules(`{image: postgres, pull: {error: 401 Unauthorized, times: 2}}`)+`
measures:
  told: {count: {kind: Event, where: "self.reason == 'Failed' && self.count == 2 && self.message.contains('401 Unauthorized')"}}
  identified: {count: {kind: Pod, where: "self.?status.?containerStatuses.orValue([]).exists(c, c.imageID.startsWith('postgres@sha256:'))"}}
expect: {late: "at(identified, duration('30s')) == 0 && identified == 1"}
`)
	p.wantStates("0s ContainerCreating/0, 2s ErrImagePull/0, 7s ImagePullBackOff/0, 12s ErrImagePull/0, 17s ImagePullBackOff/0, 32s running/0, 33s running/0/ready")
	p.wantMetric("told", 1)
}

func TestAContainerCrashesAsOftenAsItsRuleSays(t *testing.T) {
	p := play(t, idle(), database+rules(`{image: postgres, from: 1m, crash: {after: 5s, reason: OOMKilled, times: 2}}`)+`
measures:
  killed: {count: {kind: Pod, where: "self.?status.?containerStatuses.orValue([]).exists(c, c.?lastState.?terminated.?reason.orValue('') == 'OOMKilled' && c.lastState.terminated.exitCode == 137)"}}
  backOffs: {count: {kind: Event, where: "self.reason == 'BackOff'"}}
`)
	p.wantStates("0s ContainerCreating/0, 2s running/0, 3s running/0/ready, 1m5s running/1, 1m6s running/1/ready, 1m10s CrashLoopBackOff/1, 1m20s running/2, 1m21s running/2/ready")
	p.wantMetric("killed", 1)
	p.wantMetric("backOffs", 1)

	p = play(t, idle(), "timeline:\n"+applyStep("0s", "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, "+shopContainers+"}}}}")+
		rules(`{image: shop, crash: {times: 2}}`)+`
measures:
  done: {count: {kind: Job, where: "self.?status.?failed.orValue(0) == 2 && self.?status.?succeeded.orValue(0) == 1"}}
`)
	p.wantMetric("done", 1)
}

func TestRepliesAnswerProbes(t *testing.T) {
	probed := strings.Replace(database, "ports: [{containerPort: 8008}]", `readinessProbe: {httpGet: {port: 8008, path: /ready}, failureThreshold: 1},
          livenessProbe: {exec: {command: [pg_isready]}, failureThreshold: 2}, startupProbe: {tcpSocket: {port: 1}}`, 1)
	play(t, idle(), probed+rules(
		`{image: postgres, until: 30s, http: [{path: /ready, status: 503}]}`,
		`{image: postgres, from: 1m, until: 75s, exec: [{command: pg_isready, latency: 5s}]}`,
	)).wantStates("0s ContainerCreating/0, 2s running/0, 33s running/0/ready, 1m12s running/1, 1m13s running/1/ready")
}

func TestThePageOfPodsThatAnswerHasAScenarioThatPasses(t *testing.T) {
	page, err := os.ReadFile("../docs/answers.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\nduration: 1h\n")
	example, _, _ = strings.Cut(example, "```")
	play(t, idle(), example+"duration: 1h\n").wantStates("0s ContainerCreating/0, 2s ErrImagePull/0, 7s ImagePullBackOff/0, 12s running/0, 13s running/0/ready, 10m1s running/1, 10m2s running/1/ready")
}
