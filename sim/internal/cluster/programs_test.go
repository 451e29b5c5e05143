package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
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
		r.pod("a", tlsProgram)
		r.at(1, func() { r.pod("b", tlsProgram) })
		r.at(2, func() { r.pod("c", "readinessGates: [{conditionType: example.com/never}], "+tlsProgram) })
		r.at(3, func() { r.pod("d", "containers: [{name: db, image: postgres}]") })
		r.at(10, func() {
			check("10.96.5.5:443", "10.128.0.1:9443", "10.128.0.2:9443")
			check("10.96.5.6:443", "10.128.0.1:9443", "10.128.0.2:9443", "10.128.0.3:9443")
			check("10.96.5.5:80", "refused")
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
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil || review.Request.Name == "slow" {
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
