package run

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/process/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/sandbox"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// system wires a sim.System into a run: its files into the cluster, its code into
// replicas, and its connections and webhooks to where they lead.
type system struct {
	run       *run
	host      *replica.Host
	processes *process.Supervisor
	// configRead is for any goroutine.
	configRead atomic.Bool
}

func newSystem(r *run) *system {
	s := &system{run: r, host: replica.NewHost(r.kernel, r.box, r.emitForProcess, r.metrics, r.Options.Trace != nil)}
	account := r.Files.ServiceAccount
	groups := append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated)
	if r.Files.Unrestricted {
		groups = append(groups, user.SystemPrivilegedGroup)
	}
	s.processes = process.Supervise(process.Config{
		Kernel: r.kernel, Network: r.network, Emit: r.stream.Emit, Report: r.judge.Report, Launch: s.launch,
		Replicas: s.replicas(), Optional: len(r.Plan.Programs) > 0,
		Peer: network.PeerConfig{User: network.User{Name: serviceaccount.MakeUsername(account.Namespace, account.Name), Groups: groups}, Vet: s.host.Vet},
	})
	r.box.Connect(sandbox.Network{Route: s.route, Everyone: !r.kernel.Virtual()})
	return s
}

func (s *system) replicas() int {
	if s.run.System.Setup == nil {
		return 0
	}
	return s.run.Plan.Cluster.Replicas
}

// install stores the system's roles and webhook configurations.
func (s *system) install() error {
	if s.replicas() == 0 {
		return nil
	}
	var manifests []scenario.Manifest
	for _, document := range s.run.Files.Objects {
		object := (&unstructured.Unstructured{Object: document.Object}).DeepCopy()
		kind, err := s.run.Files.Catalog.ByGVK(object.GroupVersionKind())
		if err != nil {
			return document.Pos.Errorf("%w", err)
		}
		manifests = append(manifests, scenario.Manifest{Pos: document.Pos, Kind: kind, Object: object.Object})
	}
	return s.run.timeline.Install(manifests)
}

func (s *system) launch(l process.Launch) process.Process {
	r := s.run
	env := &Env{system: s, launch: l, jitters: map[string]int64{}}
	return s.host.Launch(replica.Config{
		Launch: l, Namespace: r.Files.ServiceAccount.Namespace, Scheme: r.System.Scheme, Report: r.judge.Report,
		Rest: r.cluster.RESTConfig(l.Peer, cluster.UserAgent), Withheld: r.cluster.Actors.Withheld,
		Options: func(options *manager.Options, config *rest.Config) error {
			return r.System.Options(options, config, env)
		},
		Setup: func(ctx context.Context, mgr manager.Manager) error { return r.System.Setup(ctx, mgr, env) },
	})
}

// route finds the way for a connection that came from no Env: through
// http.DefaultTransport, or in the patched build through any dial.
func (s *system) route(ctx context.Context, protocol, address string) (http.RoundTripper, error) {
	peer, sure := s.run.network.Identify(ctx)
	host := s.run.network.Lookup(address)
	stream := strings.HasPrefix(protocol, "tcp")
	if host == nil && stream && peer != nil && sure {
		host = s.run.cluster.Inside(peer, address, s.run.Files.ServiceAccount.Namespace)
	}
	var what string
	switch {
	case peer == nil:
		what = fmt.Sprintf("a connection to %s before the manager is set up", address)
	case peer.Dead():
		return peer.Transport(s.run.services.Host("")), nil // which fails, wherever it leads
	case !sure:
		what = fmt.Sprintf("a connection to %s from a goroutine that a timer started, after a restart: it may be the killed manager's; "+
			"give the request a context that comes from the manager", address)
	case stream && host != nil:
		return peer.Transport(host), nil
	case host == nil && strings.Contains(address, scenario.ClusterDomain) && stream:
		what = fmt.Sprintf("a connection to %s, which is none of the scenario's `clusters`", address)
	case protocol == "dns" && !patched.Enabled && strings.Contains(address, scenario.ClusterDomain):
		what = fmt.Sprintf("a private HTTP transport to %s, as client-go makes when it is given a CA, a dialer or a proxy; "+
			"leave those out, as the cluster's kubeconfig does, or use `ctrlsim go run`, `ctrlsim go build` or `ctrlsim go test`", address)
	case stream:
		what = fmt.Sprintf("a connection to %s; list the host under `services.<name>.hosts`, or give its client Env.HTTPClient", address)
	case protocol == "dns" && !patched.Enabled:
		what = fmt.Sprintf("a look-up of %s, as a private HTTP transport makes; give its client Env.HTTPClient, "+
			"or list the host under `services.<name>.hosts` and use `ctrlsim go run`, `ctrlsim go build` or `ctrlsim go test`", address)
	default:
		what = fmt.Sprintf("a connection to %s by %s", address, protocol)
	}
	return nil, s.run.kernel.Unmodelled(what + stack.Indent(stack.Here()))
}

// review is the API server's way to the system's webhooks.
func (s *system) review(ctx context.Context, call apiserver.WebhookCall) (status int, reply []byte, err error) {
	s.processes.Prepare()
	up := s.processes.Up()
	if len(up) == 0 {
		return 0, nil, errors.New("no endpoints available for the webhook's service")
	}
	origin := fmt.Sprint("webhook ", call.Path, s.run.kernel.Seed.With(string(call.Body)))
	s.run.kernel.Await(origin, func() { status, reply, err = up[0].(*replica.Replica).Review(ctx, origin, call.Path, call.Body) })
	return status, reply, err
}

// serves reports whether a webhook on a path is the system's, and not a program's.
func (s *system) serves(path string) bool {
	s.processes.Prepare()
	return slices.Contains(s.host.WebhookPaths(), path)
}

// finish speaks up for what the harness left unused: a config, or webhooks with no way to be called.
func (s *system) finish() error {
	const convert = "/convert"
	r := s.run
	admits := r.cluster.HasWebhooks()
	unconverted := slices.ContainsFunc(r.Files.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return len(crd.Spec.Versions) > 1 }) &&
		!slices.ContainsFunc(r.Files.CRDs, convertsByWebhook)
	paths := slices.DeleteFunc(s.host.WebhookPaths(), func(path string) bool {
		return path == convert && !unconverted || path != convert && admits
	})
	if len(paths) > 0 {
		r.judge.Report(trace.Finding{
			Kind: "unused-webhook",
			Message: "nothing leads to " + strings.Join(paths, ", ") + ", so it was never called; " +
				"put webhook configurations in System.Webhooks, and a CRD's conversion patch in System.CRDs",
		})
	}
	if pos, given := r.Plan.Config.Given(); given && !s.configRead.Load() {
		return pos.Errorf("system %q never called Env.Config, so nothing reads `config`", r.System.Name)
	}
	return nil
}

func convertsByWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}
