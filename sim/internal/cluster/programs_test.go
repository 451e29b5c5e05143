package cluster

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
)

const tlsProgram = "containers: [{name: a, image: program, ports: [{name: tls, containerPort: 9443}]}]"

func TestNamesFollowTheSearchPath(t *testing.T) {
	_, err := play(t, func(r *rig) {
		r.create("Service", "web", "spec: {clusterIP: 10.96.5.5, ports: [{port: 80}]}")
		r.create("Service", "set", "spec: {clusterIP: None, selector: {app: web}}")
		r.create("Service", "alias", "spec: {type: ExternalName, externalName: web.default.svc.cluster.local}")
		r.create("Service", "away", "spec: {type: ExternalName, externalName: db.example.com}")
		r.pod("web-0", "hostname: web-0, subdomain: set, "+tlsProgram)
		r.at(1, func() { r.pod("web-1", tlsProgram) })
		r.at(9, func() {
			for question, want := range map[string]string{
				"web default": "[10.96.5.5]", "web other": "nil", "WEB.default other": "[10.96.5.5]", "web.default.svc other": "[10.96.5.5]",
				"web.default.svc.cluster.local. other": "[10.96.5.5]", "web.default. default": "nil", "example.com default": "nil",
				"set default": "[10.128.0.1 10.128.0.2]", "web-0.set default": "[10.128.0.1]", "web-1.set.default.svc other": "[]",
				"alias default": "[10.96.5.5]", "away default": "nildb.example.com", "kubernetes.default other": "[10.96.0.1]",
			} {
				name, namespace, _ := strings.Cut(question, " ")
				got := "nil" + r.ExternalName(name, namespace)
				if addresses := r.Resolve(name, namespace); addresses != nil {
					got = fmt.Sprint(addresses)
				}
				if got != want {
					t.Errorf("%s: got %s, want %s", question, got, want)
				}
			}
		})
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAServiceLeadsToItsReadyPods(t *testing.T) {
	_, err := play(t, func(r *rig) {
		check := func(address string, want ...string) {
			seen := map[string]bool{}
			for range 30 {
				if target, err := r.Route(netip.MustParseAddrPort(address)); err != nil {
					seen[err.Error()] = true
				} else {
					seen[target.String()] = true
				}
			}
			for _, part := range want {
				if len(seen) != len(want) || !strings.Contains(fmt.Sprint(seen), part) {
					t.Errorf("%s at %s: got %v, want %q", address, r.kernel.Now(), seen, want)
				}
			}
		}
		r.create("Service", "web", "spec: {clusterIP: 10.96.5.5, selector: {app: web}, ports: [{port: 443, targetPort: tls}]}")
		r.create("Service", "all", "spec: {clusterIP: 10.96.5.6, selector: {app: web}, publishNotReadyAddresses: true, ports: [{port: 443, targetPort: tls}]}")
		check("10.96.5.5:443", "refused")
		r.create("Service", "manual", "spec: {clusterIP: 10.96.5.7, ports: [{port: 443}]}")
		check("10.96.5.7:443", "refused")
		r.do("POST", "endpoints", "{apiVersion: v1, kind: Endpoints, metadata: {name: manual}, subsets: [{addresses: [{ip: 10.128.0.3}], notReadyAddresses: [{ip: 10.128.0.1}], ports: [{port: 81}]}]}")
		r.pod("a", tlsProgram)
		r.at(1, func() { r.pod("b", tlsProgram) })
		r.at(2, func() { r.pod("c", "readinessGates: [{conditionType: example.com/never}], "+tlsProgram) })
		r.at(3, func() { r.pod("d", "containers: [{name: db, image: postgres}]") })
		r.at(10, func() {
			check("10.96.5.5:443", "10.128.0.1:9443", "10.128.0.2:9443")
			check("10.96.5.6:443", "10.128.0.1:9443", "10.128.0.2:9443", "10.128.0.3:9443")
			check("10.96.5.5:80", "refused")
			check("10.96.5.7:443", "10.128.0.3:81")
			check("10.128.0.4:5432", "add one with `image: postgres`")
			check("192.0.2.1:80", "no Service and no pod")
			r.do("DELETE", "pods/a", "")
			check("10.96.5.5:443", "10.128.0.2:9443")
		})
		r.at(20, func() { check("10.128.0.1:80", "10.128.0.1:80") })
	})
	if err != nil {
		t.Error(err)
	}
}

// hook puts a validating webhook before the creation of ConfigMaps.
func (r *rig) hook(to string, authority *pki.Authority) {
	r.do("POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", fmt.Sprintf(`{
		apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook},
		webhooks: [{name: hook.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 5, clientConfig: {%s, caBundle: "%s"},
		rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}`, to, base64.StdEncoding.EncodeToString(authority.PEM)))
}

func (r *rig) try(name string) error {
	return r.send("POST", "configmaps", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")
}

func judgeByName(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		return // a probe
	} else if review.Request.Name == "slow" {
		<-request.Context().Done()
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: review.Request.Name != "bad", Result: &metav1.Status{Message: request.URL.String()}}
	_ = json.NewEncoder(w).Encode(review)
}

const (
	hookService = "spec: {selector: {app: web}, ports: [{port: 443, targetPort: tls}]}"
	byService   = "service: {namespace: default, name: hook, path: /check}"
)

func TestAWebhookIsCalledOverTheNetwork(t *testing.T) {
	const failed = `Internal error occurred: failed calling webhook "hook.example.com": failed to call webhook: Post "https://hook.default.svc:443/check?timeout=5s": `
	expect(t, func(r *rig) {
		r.hook(byService, r.authority)
		r.note(r.try("a"))
		r.create("Service", "hook", hookService)
		r.note(r.try("a"))
		r.pod("web", tlsProgram)
		r.at(5, func() {
			r.note(r.try("a"))
			r.processes[0].serve(9443, r.authority.Serving("hook.default.svc"), judgeByName)
			r.note(r.try("a"), r.try("b"), r.try("bad"), r.processes[0].connections)
			r.note(r.try("slow"))
			r.note(r.try("c"), r.processes[0].connections)
			r.do("DELETE", "pods/web", "")
		})
		r.at(20, func() { r.note(r.try("d")) })
	}, "0s "+failed+`service "hook" not found`, "0s "+failed+`no endpoints available for service "hook"`, "2s start a",
		"5s "+failed+"dial tcp 10.128.0.1:9443: connect: connection refused",
		`5s <nil> <nil> admission webhook "hook.example.com" denied the request: /check?timeout=5s 1`,
		"10s "+failed+"context deadline exceeded", "10s <nil> 2", "10s term a", "11s release a", "20s "+failed+`no endpoints available for service "hook"`)
}

func TestAWebhookMustProveItsName(t *testing.T) {
	stranger := pki.NewAuthority(7)
	for _, c := range []struct {
		to, certifiedFor, image, want string
		trusted                       *pki.Authority
	}{
		{to: byService, certifiedFor: "hook.default", want: "x509: certificate is valid for hook.default, not hook.default.svc"},
		{to: byService, certifiedFor: "hook.default.svc", trusted: stranger, want: "x509: certificate signed by unknown authority"},
		{to: "url: 'https://hook.default/check'", certifiedFor: "hook.default", want: "denied the request"},
		{to: "url: 'https://hook.example.com/check'", want: "not modelled: the webhook at /check needs a connection to hook.example.com"},
		{to: byService, image: "other", want: "runs no program"},
	} {
		var got error
		_, stopped := play(t, func(r *rig) {
			if c.trusted == nil {
				c.trusted = r.authority
			}
			r.behave = func(p *fakeProcess) { p.serve(9443, r.authority.Serving(c.certifiedFor), judgeByName) }
			r.hook(c.to, c.trusted)
			r.create("Service", "hook", hookService)
			r.pod("web", strings.Replace(tlsProgram, "program", c.image+"program", 1))
			r.at(5, func() { got = r.try("bad") })
		})
		if stopped != nil {
			got = stopped
		}
		if !strings.Contains(fmt.Sprint(got), c.want) || (stopped != nil) != (c.certifiedFor == "") {
			t.Errorf("got %v, want %s", got, c.want)
		}
	}
}

func TestAConversionGoesOverTheNetwork(t *testing.T) {
	const version = "served: true, schema: {openAPIV3Schema: {type: object}}"
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) {
			p.serve(9443, r.authority.Serving("hook.default.svc"), func(w http.ResponseWriter, request *http.Request) {
				var review apiextensionsv1.ConversionReview
				_ = json.NewDecoder(request.Body).Decode(&review)
				objects := review.Request.Objects
				objects[0].Raw = bytes.Replace(objects[0].Raw, []byte("example.com/v1"), []byte(review.Request.DesiredAPIVersion), 1)
				review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, ConvertedObjects: objects, Result: metav1.Status{Status: metav1.StatusSuccess}}
				_ = json.NewEncoder(w).Encode(review)
			})
		}
		r.do("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(`{
			apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cats.example.com}, spec: {
			group: example.com, scope: Cluster, names: {kind: Cat, plural: cats}, versions: [{name: v1, storage: true, %s}, {name: v2, storage: false, %[1]s}],
			conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {%s, caBundle: "%s"}}}}}`,
			version, byService, base64.StdEncoding.EncodeToString(r.authority.PEM)))
		r.create("Service", "hook", hookService)
		r.do("POST", "/apis/example.com/v1/cats", "{apiVersion: example.com/v1, kind: Cat, metadata: {name: tom}}")
		r.pod("web", tlsProgram)
		r.at(1, func() {
			r.note(strings.Contains(fmt.Sprint(r.send("GET", "/apis/example.com/v2/cats/tom", "")), "no endpoints available"))
		})
		r.at(5, func() { r.note(r.send("GET", "/apis/example.com/v2/cats/tom", ""), r.processes[0].connections) })
	}, "1s true", "2s start a", "5s <nil> 1")
}

func TestWritesSurviveARollingUpgradeTheSameOnEveryRun(t *testing.T) {
	upgrade := func(r *rig) {
		r.behave = func(p *fakeProcess) {
			r.note(p.Image, p.Pod)
			p.serve(9443, r.authority.Serving("hook.default.svc"), judgeByName)
		}
		r.hook(byService, r.authority)
		r.create("Service", "hook", hookService)
		r.do("POST", "/apis/apps/v1/namespaces/default/deployments", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {
			replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
			{name: a, image: program, ports: [{name: tls, containerPort: 9443}], readinessProbe: {httpGet: {port: tls, scheme: HTTPS, path: /}}}]}}}}`)
		r.at(10, func() {
			r.do("PATCH", "/apis/apps/v1/namespaces/default/deployments/web", "spec: {template: {spec: {containers: [{name: a, image: program2}]}}}")
		})
		for second := 5; second < 25; second++ {
			r.at(second, func() {
				r.kernel.StopOn(r.try(fmt.Sprint("c", second)))
				r.note(r.kernel.Now())
			})
		}
		r.at(30, func() { r.kernel.Stop(nil) })
	}
	first, err := play(t, upgrade)
	if text := strings.Join(first, "\n"); err != nil || strings.Count(text, "program2") != 2 || strings.Count(text, "release") != 2 {
		t.Fatalf("got %v after\n%s", err, text)
	}
	for range 3 {
		if again, err := play(t, upgrade); err != nil || !slices.Equal(again, first) {
			t.Fatalf("got %q (%v), and before that %q", again, err, first)
		}
	}
}
