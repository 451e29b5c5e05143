package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
)

const forecasts = "/apis/weather.example.com/v1/namespaces/default/forecasts"

// weather installs an aggregated API whose server is a program, with a certificate for the given name.
func (r *rig) weather(name string, handler http.HandlerFunc) {
	r.behave = func(p *fakeProcess) {
		p.serve(9443, r.authority.Serving(name), func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/apis/weather.example.com/v1" {
				handler(w, request)
				return
			}
			fmt.Fprint(w, `{"groupVersion": "weather.example.com/v1", "resources": [{"name": "forecasts", "kind": "Forecast", "namespaced": true, "verbs": ["list", "watch", "delete"]}]}`)
		})
	}
	r.do("POST", "/apis/apiregistration.k8s.io/v1/apiservices", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.weather.example.com},
		spec: {group: weather.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: weather},
		caBundle: `+base64.StdEncoding.EncodeToString(r.authority.PEM)+`}}`)
	r.at(2, func() {
		r.create("Service", "weather", "spec: {selector: {app: web}, ports: [{port: 443, targetPort: tls}]}")
	})
	r.at(4, func() { r.pod("web", tlsProgram) })
}

func (r *rig) get(path string, watcher func(apiserver.WatchEvent)) *apiserver.Response {
	sent, _ := http.NewRequestWithContext(r.t.Context(), http.MethodGet, URL+path, nil)
	sent.Header = http.Header{"X-Remote-User": {"forged"}, "Accept": {"application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"}}
	request, _ := apiserver.Parse(sent)
	request.User, request.Watcher = apiserver.User{Name: "ann", Groups: apiserver.Admin.Groups}, watcher
	return r.Serve(Writer{}, request)
}

// noteWeather logs the reason of the Available condition, the status of a request, and what discovery says.
func (r *rig) noteWeather() {
	conditions, _, _ := unstructured.NestedSlice(r.Get(registrationv1.Resource("apiservices"), "", "v1.weather.example.com"), "status", "conditions")
	groups := string(r.get("/apis", nil).Body)
	r.note(conditions[0].(map[string]any)["reason"], r.get(forecasts, nil).Status, r.get("/apis/weather.example.com/v1", nil).Status,
		"stale:", strings.Contains(groups, "Stale"), "listed:", strings.Contains(groups, "Forecast"))
}

func TestAnAggregatedAPIIsAvailableWhileItsProgramAnswers(t *testing.T) {
	const down = " 503 503 stale: true listed: false"
	expect(t, func(r *rig) {
		r.weather("weather.default.svc", func(http.ResponseWriter, *http.Request) {})
		for _, second := range []int{1, 3, 20, 70, 81} {
			r.at(second, r.noteWeather)
		}
		r.at(21, func() { r.processes[0].close() })
		r.at(80, func() { r.do("DELETE", "services/weather", "") })
	}, "1s ServiceNotFound"+down, "3s MissingEndpoints"+down, "6s start a", "20s Passed 200 200 stale: false listed: true",
		"1m10s FailedDiscoveryCheck"+down, "1m21s ServiceNotFound"+down)
}

func TestAnAggregatedAPIWithAWrongCertificateIsAvailableAndOfNoUse(t *testing.T) {
	expect(t, func(r *rig) {
		r.weather("other.default.svc", func(http.ResponseWriter, *http.Request) {})
		r.at(20, r.noteWeather)
	}, "6s start a", "20s Passed 503 503 stale: true listed: false")
}

func TestAnAggregatedServerLearnsWhoAsksFromTheFrontProxy(t *testing.T) {
	expect(t, func(r *rig) {
		r.clientAuth = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: rootsOf(r.authority)}
		r.weather("weather.default.svc", func(w http.ResponseWriter, request *http.Request) {
			fmt.Fprint(w, request.TLS.PeerCertificates[0].Subject.CommonName, request.Header["X-Remote-User"], request.Header["X-Remote-Group"], request.URL.RawQuery)
		})
		r.at(20, func() { r.note(string(r.get(forecasts+"?limit=2", nil).Body)) })
	}, "6s start a", "20s front-proxy-client[ann] [system:masters system:authenticated]limit=2")
}

func rootsOf(authority *pki.Authority) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(authority.PEM)
	return pool
}

func TestAWatchOfAnAggregatedAPIStreams(t *testing.T) {
	expect(t, func(r *rig) {
		r.weather("weather.default.svc", func(w http.ResponseWriter, _ *http.Request) {
			for _, events := range []string{`{"n": 1}{"n": 2}`, `{"n": 3}`} {
				fmt.Fprint(w, events)
				w.(http.Flusher).Flush()
				time.Sleep(2 * time.Minute)
			}
		})
		r.at(20, func() {
			r.get(forecasts+"?watch=1", func(e apiserver.WatchEvent) { r.note(strings.TrimSpace(string(e.Frame)), e.Last) })
		})
	}, "6s start a", `20s {"n":1} false`, `20s {"n":2} false`, `2m20s {"n":3} false`, "4m20s  true")
}

func TestANamespaceWaitsForAnAggregatedAPIAndEmptiesIt(t *testing.T) {
	expect(t, func(r *rig) {
		items := `{"metadata": {"name": "rain"}}`
		r.weather("weather.default.svc", func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodDelete && strings.HasSuffix(request.URL.Path, "/doomed/forecasts/rain") {
				items = ""
			}
			fmt.Fprintf(w, `{"items": [%s]}`, items)
		})
		look := func() {
			conditions, _, _ := unstructured.NestedSlice(r.Get(corev1.Resource("namespaces"), "", "doomed"), "status", "conditions")
			if r.note(len(conditions), items); len(conditions) > 0 {
				r.note(conditions[0].(map[string]any)["message"])
			}
		}
		r.do("POST", "/api/v1/namespaces", "{metadata: {name: doomed}}")
		r.at(10, func() { r.do("PATCH", "services/weather", "{spec: {selector: {app: other}}}") })
		r.at(11, func() { r.do("DELETE", "/api/v1/namespaces/doomed", "") })
		r.at(600, look)
		r.at(601, func() { r.do("PATCH", "services/weather", "{spec: {selector: {app: web}}}") })
		r.at(610, look)
	}, "6s start a", `10m0s 5 {"metadata": {"name": "rain"}}`,
		"10m0s Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: weather.example.com/v1: stale GroupVersion discovery: weather.example.com/v1",
		"10m10s 0")
}
