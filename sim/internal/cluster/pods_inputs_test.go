package cluster

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount/"

func TestAProgramGetsItsVariables(t *testing.T) {
	expect(t, func(r *rig) {
		r.create("ConfigMap", "config", "data: {A: one, B: two}")
		r.create("Service", "my-db", "spec: {clusterIP: 10.96.5.5, ports: [{name: sql, port: 5432}]}")
		r.pod("web", `containers: [{name: a, image: program, args: ["$(C)", "$$(C)", "$(NONE)", "$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)", "$(MY_DB_PORT)"],
			resources: {limits: {cpu: 1500m, memory: 64Mi}}, envFrom: [{prefix: X_, configMapRef: {name: config}}], env: [
			{name: X_B, value: mine}, {name: C, value: "$(X_A)-$(X_B)-$(S)"}, {name: S, valueFrom: {secretKeyRef: {name: late, key: k}}},
			{name: O, valueFrom: {configMapKeyRef: {name: config, key: none, optional: true}}},
			{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}},
			{name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}, {name: MEM, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}]}]`)
		r.at(5, func() { r.noteStatus(); r.create("Secret", "late", "stringData: {k: hush}") })
		r.behave = func(p *fakeProcess) {
			r.note(p.Args)
			r.note(slices.DeleteFunc(p.Env, func(entry string) bool { return strings.HasPrefix(entry, "KUBE") || strings.HasPrefix(entry, "MY_DB") }))
		}
	}, "5s Pending a:CreateContainerConfigError/-/0", "5s start a", "5s [one-mine-$(S) $(C) $(NONE) 10.96.0.1:443 tcp://10.96.5.5:5432]",
		"5s [APP=web C=one-mine-$(S) CPU=2 HOSTNAME=web IP=10.128.0.1 MEM=64 S=hush X_A=one X_B=mine]")
}

func TestVolumesAreAwaitedAndRefreshed(t *testing.T) {
	expect(t, func(r *rig) {
		r.pod("web", `automountServiceAccountToken: false, volumes: [{name: c, configMap: {name: config}},
			{name: s, secret: {secretName: cert, optional: true, items: [{key: k, path: in/key, mode: 0400}]}},
			{name: d, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}],
			containers: [{name: a, image: program, volumeMounts: [{name: c, mountPath: /c}, {name: c, mountPath: /part, subPath: k}, {name: s, mountPath: /s}, {name: d, mountPath: /d}]}]`)
		r.notesFiles = true
		look := func() {
			p := r.processes[0]
			r.note(p.file("/c/k"), p.file("/c/old"), p.file("/part"), p.file("/s/in/key"), p.file("/d/labels"))
		}
		r.at(10, func() { r.noteStatus(); r.create("ConfigMap", "config", "data: {k: one, old: x}") })
		r.at(20, func() { r.do("PATCH", "configmaps/config", "data: {k: two, old: null}") })
		r.at(79, look)
		r.at(81, look)
		r.at(100, func() { r.create("Secret", "cert", "stringData: {k: hush}") })
		r.at(110, func() { r.do("PATCH", "pods/web", "metadata: {labels: {app: new}}") })
		r.at(111, func() {
			look()
			link, _ := os.Readlink(r.processes[0].path("/c/k"))
			entries, _ := os.ReadDir(r.processes[0].path("/c"))
			if info, err := os.Stat(r.processes[0].path("/s/in/key")); err == nil {
				r.note(link, len(entries), info.Mode())
			}
		})
		r.at(200, func() { r.do("DELETE", "configmaps/config", "") })
		r.at(300, look)
	}, "10s Pending a:ContainerCreating/-/0", "12s start a", `1m19s one x one (none) app="web"`, "1m20s files a", `1m21s two (none) one (none) app="web"`,
		"1m50s files a", `1m51s two (none) one hush app="new"`, "1m51s ..data/k 3 -r--------", `5m0s two (none) one hush app="new"`)
}

func TestAClaimOutlivesItsPodAndAnEmptyDirDoesNot(t *testing.T) {
	const spec = `automountServiceAccountToken: false, nodeName: somewhere, volumes: [{name: c, persistentVolumeClaim: {claimName: data}}, {name: e, emptyDir: {}}],
		containers: [{name: a, image: program, volumeMounts: [{name: c, mountPath: /c, subPath: db}, {name: e, mountPath: /e}]}]`
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) {
			r.note(p.file("/c/f"), p.file("/e/f"))
			r.kernel.StopOn(os.WriteFile(p.path("/c/f"), []byte("kept"), 0o600))
			r.kernel.StopOn(os.WriteFile(p.path("/e/f"), []byte("kept"), 0o600))
		}
		r.create("PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
		r.pod("web", spec)
		r.at(10, func() { r.do("DELETE", "pods/web", "") })
		r.at(20, func() { r.pod("web", spec) })
	}, "2s start a", "2s (none) (none)", "10s term a", "11s release a", "22s start a", "22s kept (none)")
}

func TestAPodsTokenCarriesItsAccountsRights(t *testing.T) {
	secrets := catalog.Builtin()[slices.IndexFunc(catalog.Builtin(), func(k *catalog.Kind) bool { return k.Kind == "Secret" })]
	got, err := play(t, func(r *rig) {
		const rbac, typed = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/", "{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: read}, "
		r.do("POST", rbac+"roles", typed+"kind: Role, rules: [{apiGroups: [''], resources: [configmaps, secrets], verbs: [list]}]}")
		r.do("POST", rbac+"rolebindings", typed+"kind: RoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read}, subjects: [{kind: ServiceAccount, name: default}]}")
		r.pod("web", oneProgram)
		r.notesFiles = true
		peer := r.network.Join(network.PeerConfig{Actor: "a"})
		r.kernel.OnClose(peer.Kill)
		ask := func(token string, paths ...string) {
			peer.Go(func() {
				var statuses []int
				for i, path := range paths {
					request, _ := http.NewRequestWithContext(peer.Life(), http.MethodGet, "https://"+Aliases[i]+":443"+path, nil)
					if token != "" {
						request.Header.Set("Authorization", "Bearer "+token)
					}
					if response, err := peer.Transport(r.network.Lookup(request.URL.Host)).RoundTrip(request); err == nil {
						statuses = append(statuses, response.StatusCode)
						_ = response.Body.Close()
					}
				}
				r.note(statuses)
			})
		}
		const in = "/api/v1/namespaces/default/"
		var first string
		r.at(5, func() {
			p := r.processes[0]
			first = p.file(accountFolder + "token")
			r.note(p.file(accountFolder+"namespace"), p.file(accountFolder+"ca.crt") == string(r.authority.PEM))
			ask(first, "/apis", in+"configmaps", in+"pods", in+"secrets")
		})
		r.at(6, func() { ask("", in+"configmaps") })
		r.kernel.At(50*time.Minute, func() {
			renewed := r.processes[0].file(accountFolder + "token")
			r.note(renewed != first)
			ask(renewed, in+"configmaps")
		})
		r.kernel.At(51*time.Minute, func() { r.do("DELETE", "pods/web", "") })
		r.kernel.At(55*time.Minute, func() { ask(first, in+"configmaps") })
	}, scenario.Cluster{Deny: []scenario.Deny{{Kind: secrets, Verbs: []string{"list"}}}})
	want := []string{
		"2s start a", "5s default true", "5s [200 200 403 403]", "6s [403]", "48m5s files a", "50m0s true", "50m0s [200]", "51m0s term a", "51m1s release a", "55m0s [401]",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
