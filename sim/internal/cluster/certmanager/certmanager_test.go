package certmanager_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const (
	host      = "hooks.default.svc"
	web       = "Certificate web"
	webSecret = "Secret web-tls"
	isReady   = "status|conditions|Ready|status"
	reason    = "status|conditions|Ready|reason"
	revision  = "status|revision"
	fromWeb   = "cert-manager.io/inject-ca-from: default/web"
	service   = "clientConfig: {service: {namespace: default, name: hooks}}"
	hooks     = "webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], " + service + "}]"
	hookCA    = "webhooks|0|clientConfig|caBundle"
)

func (s *stage) selfSigned() { s.apply("Issuer self", "", "spec: {selfSigned: {}}") }

func (s *stage) web(more string) {
	s.apply(web, "", "spec: {secretName: web-tls, issuerRef: {name: self}, dnsNames: ["+host+"], "+more+"}")
}

func TestAnInstallIsServedAcrossARenewal(t *testing.T) {
	const crd, crdCA = "CustomResourceDefinition widgets.example.com", "spec|conversion|webhook|clientConfig|caBundle"
	const validating = "ValidatingWebhookConfiguration v"
	targets := map[string]string{validating: hookCA, "MutatingWebhookConfiguration m": hookCA, crd: crdCA}
	mustPlay(t, func(s *stage) {
		trusted := func() {
			for target, path := range targets {
				s.verify(s.pair(webSecret), s.bytes(target, path), host)
			}
		}
		s.apply(validating, fromWeb, hooks)
		s.apply("MutatingWebhookConfiguration m", fromWeb, hooks)
		s.apply(crd, fromWeb, `spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
			conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], `+service+`}}}`)
		s.web("duration: 1h")
		s.after(time.Second, func() {
			s.expect(web, reason, "DoesNotExist")
			s.expect(webSecret, "type", "")
			s.selfSigned()
		})
		s.after(time.Second, func() {
			trusted()
			s.expect("Issuer self", isReady, "True")
			s.expect(web, isReady, "True")
			s.expect(web, "status|conditions|Issuing", "")
			s.expect(web, "status|renewalTime", "2000-01-01T00:40:01Z")
			s.expect(webSecret, "type", "kubernetes.io/tls")
			s.expect(webSecret, "metadata|annotations|cert-manager.io/alt-names", host)
			s.patch(validating, `[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`)
		})
		s.after(39*time.Minute, func() {
			trusted()
			s.expect(web, revision, "1")
			old, writes := s.pair(webSecret), len(s.writes)
			s.after(time.Minute, func() {
				trusted()
				s.expect(web, revision, "2")
				s.expect(web, "status|notAfter", "2000-01-01T01:40:01Z")
				s.verify(old, s.bytes(validating, hookCA), host)
				if bytes.Equal(old.Leaf.RawSubjectPublicKeyInfo, s.pair(webSecret).Leaf.RawSubjectPublicKeyInfo) || len(s.writes) != writes+5 {
					t.Errorf("the renewal kept the key, or took %d writes", len(s.writes)-writes)
				}
			})
		})
	})
}

func TestAChainOfEveryAlgorithmVerifiesAndRepeats(t *testing.T) {
	script := func(s *stage) {
		s.apply("Namespace cert-manager", "", "spec: {}")
		s.apply("ClusterIssuer self", "", "spec: {selfSigned: {}}")
		s.apply("ClusterIssuer root", "", "spec: {ca: {secretName: root}}")
		s.apply("Issuer middle", "", "spec: {ca: {secretName: middle}}")
		s.apply(web, "", `spec: {secretName: web-tls, issuerRef: {name: middle}, ipAddresses: [10.0.0.1], usages: [server auth],
			duration: 1h, renewBeforePercentage: 50, privateKey: {algorithm: Ed25519}, subject: {organizations: [b, a]}}`)
		s.apply("Certificate middle", "", `spec: {secretName: middle, commonName: middle, isCA: true, renewBefore: 24h,
			issuerRef: {name: root, kind: ClusterIssuer}, privateKey: {size: 4096, encoding: PKCS8}}`)
		s.apply("Certificate cert-manager/root", "", `spec: {secretName: root, commonName: root, isCA: true,
			issuerRef: {name: self, kind: ClusterIssuer, group: cert-manager.io}, privateKey: {algorithm: ECDSA, size: 521}}`)
		for _, want := range []string{"1", "2"} {
			s.after(20*time.Minute, func() {
				s.verify(s.pair(webSecret), s.bytes("Secret cert-manager/root", "data|tls.crt"), "10.0.0.1")
				s.expect(webSecret, "data|ca.crt", s.field("Secret cert-manager/root", "data|tls.crt"))
				s.expect(web, revision, want)
				s.expect("Issuer middle", reason, "KeyPairVerified")
				s.expect("Certificate cert-manager/root", "status|renewalTime", "2000-03-01T00:00:00Z")
				s.expect("Certificate middle", "status|renewalTime", "2000-03-30T00:00:00Z")
				if !bytes.HasPrefix(s.bytes("Secret middle", "data|tls.key"), []byte("-----BEGIN PRIVATE KEY")) {
					t.Error("the key is not in PKCS8")
				}
			})
		}
	}
	if first, second := mustPlay(t, script).writes, mustPlay(t, script).writes; len(first) == 0 || !slices.Equal(first, second) {
		t.Errorf("two runs differ:\n%q\n%q", first, second)
	}
}

func TestWhatIssuesAgain(t *testing.T) {
	for name, c := range map[string]struct {
		act      func(*stage)
		revision string
	}{
		"a deleted Secret": {func(s *stage) { s.send("delete", webSecret, "", "application/json", "") }, "2"},
		"a damaged key":    {func(s *stage) { s.patch(webSecret, `[{"op": "add", "path": "/data/tls.key", "value": "eA=="}]`) }, "2"},
		"a new name":       {func(s *stage) { s.web("commonName: web") }, "2"},
		"a new duration":   {func(s *stage) { s.web("duration: 48h") }, "2"},
		"a new algorithm":  {func(s *stage) { s.web("privateKey: {algorithm: ECDSA}") }, "2"},
		"a request": {func(s *stage) {
			s.send("patch", web, "status", "application/merge-patch+json", `{"status": {"conditions": [{"type": "Issuing", "status": "True"}]}}`)
		}, "2"},
		"harmless fields": {func(s *stage) { s.web("revisionHistoryLimit: 1, keystores: {jks: {create: false}}, otherNames: []") }, "1"},
		"a rival": {func(s *stage) {
			s.apply("Certificate b", "", "spec: {secretName: web-tls, issuerRef: {name: self}, commonName: b}")
		}, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			mustPlay(t, func(s *stage) {
				s.selfSigned()
				s.web("")
				s.after(time.Second, func() { c.act(s) })
				s.after(time.Second, func() {
					s.expect(web, revision, c.revision)
					s.expect(web, isReady, "True")
					s.verify(s.pair(webSecret), s.bytes(webSecret, "data|ca.crt"), host)
				})
			})
		})
	}
}

func TestAKeyIsKeptAndATemplateFollowed(t *testing.T) {
	const never, allowed = "privateKey: {rotationPolicy: Never}, ", "metadata|annotations|cert-manager.io/allow-direct-injection"
	mustPlay(t, func(s *stage) {
		var key string
		s.selfSigned()
		s.web(never + "secretTemplate: {labels: {team: a}}")
		s.apply("MutatingWebhookConfiguration m", "cert-manager.io/inject-ca-from-secret: default/web-tls", hooks)
		s.after(time.Second, func() {
			key = s.field(webSecret, "data|tls.key")
			s.expect(webSecret, "metadata|labels|team", "a")
			s.expect("MutatingWebhookConfiguration m", hookCA, "")
			s.web(never + `commonName: web, secretTemplate: {annotations: {cert-manager.io/allow-direct-injection: "true"}}`)
		})
		s.after(time.Second, func() {
			s.expect(web, revision, "2")
			s.expect(webSecret, "data|tls.key", key)
			s.expect(webSecret, "metadata|labels|team", "")
			s.expect(webSecret, allowed, "true")
			s.verify(s.pair(webSecret), s.bytes("MutatingWebhookConfiguration m", hookCA), host)
		})
	})
}

func TestWhatIsNotModelledStopsTheRunByName(t *testing.T) {
	for want, script := range map[string]func(*stage){
		"acme":           func(s *stage) { s.apply("ClusterIssuer public", "", "spec: {acme: {email: a@example.com}}") },
		"literalSubject": func(s *stage) { s.web("literalSubject: CN=web") },
		"keystores":      func(s *stage) { s.web("keystores: {pkcs12: {create: true}}") },
		"8192":           func(s *stage) { s.web("privateKey: {size: 8192}") },
		"less than 1h":   func(s *stage) { s.web("duration: 10m") },
		"flying":         func(s *stage) { s.web("usages: [flying]") },
		"Elsewhere": func(s *stage) {
			s.apply(web, "", "spec: {secretName: a, commonName: a, issuerRef: {name: a, kind: Elsewhere}}")
		},
		"apiserver-ca": func(s *stage) {
			s.apply("MutatingWebhookConfiguration m", `cert-manager.io/inject-apiserver-ca: "true"`, hooks)
		},
		"Ingress": func(s *stage) {
			s.apply("Ingress i", "cert-manager.io/issuer: self", "spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}")
		},
	} {
		if _, err := play(t, nil, script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a stop that names %s", err, want)
		}
	}
}

func TestSettings(t *testing.T) {
	set := func(actor scenario.Actor) func(*cluster.Config) {
		return func(c *cluster.Config) { c.Actors = map[string]scenario.Actor{"certManager": actor} }
	}
	for name, c := range map[string]struct {
		adjust func(*cluster.Config)
		first  string
	}{
		"not asked for": {func(c *cluster.Config) { c.CertManager = false }, ""},
		"off":           {set(scenario.Actor{Off: true}), ""},
		"slow":          {set(scenario.Actor{Delays: map[string]chance.Delay{"delay": {Median: 7 * time.Second}}}), "7s"},
		"default":       {nil, "10ms"},
	} {
		s, err := play(t, c.adjust, (*stage).selfSigned)
		if first, _, _ := strings.Cut(strings.Join(s.writes, ""), "{"); err != nil || first != c.first {
			t.Errorf("%s: the first write is at %q (%v), want %q", name, first, err, c.first)
		}
	}
}
