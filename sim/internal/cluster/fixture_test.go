package cluster

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// rig is a cluster whose runtime takes each image that begins with "program".
type rig struct {
	*Cluster
	t         *testing.T
	kernel    *kernel.Kernel
	network   *network.Network
	authority *pki.Authority
	// behave is what each new process does.
	behave    func(*fakeProcess)
	processes []*fakeProcess
	log       []string
	// notesFiles has the log tell of changes to files.
	notesFiles bool
	// clientAuth, if set, says what servers ask of their clients.
	clientAuth *tls.Config
}

type fakeProcess struct {
	cri.Container
	rig *rig
	// deaf says that it ignores SIGTERM.
	deaf, over  bool
	connections int
	closers     []func()
}

// play runs an hour, and returns the runtime's log and what stopped the run.
func play(t *testing.T, begin func(*rig), settings ...scenario.Cluster) ([]string, error) {
	t.Helper()
	r := &rig{t: t, behave: func(*fakeProcess) {}}
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		emit := func(*trace.Event) {}
		r.kernel, r.network, r.authority = k, network.New(k, emit), pki.NewAuthority(k.Seed)
		var err error
		r.Cluster, err = Open(Config{Kernel: k, Network: r.network, Emit: emit, Runtime: r, Authority: r.authority, Manager: "manager", Cluster: append(settings, scenario.Cluster{})[0]})
		if k.StopOn(err); err == nil {
			begin(r)
		}
	})
	return r.log, err
}

func expect(t *testing.T, begin func(*rig), want ...string) {
	t.Helper()
	if got, err := play(t, begin); err != nil || !slices.Equal(got, want) {
		t.Errorf("got (%v)\n%s\nwant\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (r *rig) note(what ...any) {
	r.log = append(r.log, strings.TrimSpace(fmt.Sprintln(append([]any{r.kernel.Now().Truncate(time.Second)}, what...)...)))
}

func (r *rig) at(seconds int, task func()) { r.kernel.At(time.Duration(seconds)*time.Second, task) }

func (*rig) Runs(image string) bool       { return strings.HasPrefix(image, "program") }
func (r *rig) NewFolder() (string, error) { return r.t.TempDir(), nil }

func (r *rig) Start(c cri.Container) cri.Running {
	p := &fakeProcess{Container: c, rig: r}
	r.processes = append(r.processes, p)
	r.note("start", c.Name)
	r.kernel.OnClose(p.close)
	r.behave(p)
	return p
}

func (r *rig) Release(id cri.ID) {
	r.note("release", id.Name)
	for _, p := range r.processes {
		if p.ID == id {
			p.exit(0, cri.Ending{Code: 137})
		}
	}
}

func (p *fakeProcess) Terminate(failure string) {
	if p.rig.note("term", p.Name, failure); !p.deaf {
		p.exit(time.Second, cri.Ending{})
	}
}

func (p *fakeProcess) Kill() {
	p.rig.note("kill", p.Name)
	p.exit(0, cri.Ending{Code: 137})
}

func (p *fakeProcess) FilesChanged() {
	if p.rig.notesFiles {
		p.rig.note("files", p.Name)
	}
}

func (p *fakeProcess) exit(after time.Duration, ending cri.Ending) {
	p.rig.kernel.After(after, func() {
		if !p.over {
			p.over = true
			p.close()
			p.Ended(ending)
		}
	})
}

func (p *fakeProcess) close() {
	for _, f := range p.closers {
		f()
	}
	p.closers = nil
}

// file reads a path as the process sees it.
func (p *fakeProcess) file(path string) string {
	data, err := os.ReadFile(p.path(path))
	if err != nil {
		return "(none)"
	}
	return string(data)
}

func (p *fakeProcess) path(path string) string {
	for _, m := range p.Mounts {
		if rest, inside := strings.CutPrefix(path, m.Path); inside {
			return filepath.Join(m.Source, rest)
		}
	}
	return ""
}

type listener chan net.Conn

func (l listener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l listener) Close() error { close(l); return nil }
func (listener) Addr() net.Addr { return &net.TCPAddr{} }

// serve speaks HTTP on a port, over TLS if there is a certificate.
func (p *fakeProcess) serve(port uint16, certificate *tls.Certificate, handler http.HandlerFunc) {
	l := make(listener, 10)
	stop, err := p.rig.network.Listen(netip.AddrPortFrom(netip.MustParseAddr(p.IP), port), func(s *network.Socket) {
		p.connections++
		if certificate != nil {
			config := cmp.Or(p.rig.clientAuth, &tls.Config{}).Clone()
			config.Certificates = []tls.Certificate{*certificate}
			l <- tls.Server(s.Conn(), config)
		} else {
			l <- s.Conn()
		}
	})
	p.rig.kernel.StopOn(err)
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(l) }()
	p.closers = append(p.closers, stop, func() { _ = server.Close() })
}

// send makes a request as the administrator. The path may leave out /api/v1/namespaces/default/.
func (r *rig) send(method, path, body string) error {
	if path[0] != '/' {
		path = "/api/v1/namespaces/default/" + path
	}
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(body, "\t", " ")))
	if err != nil {
		return err
	} else if body == "" {
		data = nil
	}
	given, _ := http.NewRequestWithContext(r.t.Context(), method, URL+path, strings.NewReader(string(data)))
	if given.Header.Set("Content-Type", runtime.ContentTypeJSON); method == http.MethodPatch {
		given.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	request, err := apiserver.Parse(given)
	if err != nil {
		return err
	}
	request.User = apiserver.Admin
	return r.Serve(Writer{Actor: trace.ScenarioActor}, request).Err
}

func (r *rig) do(method, path, body string) { r.kernel.StopOn(r.send(method, path, body)) }

// create makes a core object in the namespace default.
func (r *rig) create(kind, name, rest string) {
	r.do("POST", strings.ToLower(kind)+"s", fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, labels: {app: web}}, %s}", kind, name, rest))
}

// pod makes a pod whose containers start 2 s from now.
func (r *rig) pod(name, spec string) {
	r.kernel.After(20*time.Millisecond, func() { r.create("Pod", name, "spec: {"+spec+"}") })
}

// noteStatus logs the phase of the pod web, its readiness, and each container's state, last state and restarts.
func (r *rig) noteStatus() {
	var pod corev1.Pod
	stored := r.Get(corev1.Resource("pods"), "default", "web")
	if stored == nil {
		r.note("gone")
		return
	}
	r.kernel.StopOn(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &pod))
	words := []any{pod.Status.Phase}
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }) {
		words = append(words, "ready")
	}
	describe := func(s corev1.ContainerState) string {
		switch {
		case s.Waiting != nil:
			return s.Waiting.Reason
		case s.Terminated != nil:
			return fmt.Sprint("exit", s.Terminated.ExitCode)
		case s.Running != nil:
			return "running"
		}
		return "-"
	}
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		words = append(words, fmt.Sprintf("%s:%s/%s/%d", s.Name, describe(s.State), describe(s.LastTerminationState), s.RestartCount))
	}
	r.note(words...)
}
