package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/execstream"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// connection is a request for exec, log or proxy. It is a call to the API server,
// which finds where it leads, and after that a call to what is there.
type connection struct {
	*apiCall
	from  *network.Peer
	given *http.Request

	// container is for exec and log, and printed is set if that is a program's.
	container podscript.Container
	printed   *cri.Log
	options   logOptions
	// target and scheme are for proxy.
	target netip.AddrPort
	scheme string
}

// connect blocks the calling goroutine.
func (c *apiCall) connect(from *network.Peer, given *http.Request) (*http.Response, error) {
	if c.config.Real != nil {
		return nil, c.unmodelled(c.request.Resource.Resource + "/" + c.request.Subresource + " on the envtest backend, which has no kubelet")
	}
	conn := &connection{apiCall: c, from: from, given: given}
	what := c.request.Verb + " " + given.URL.RequestURI() + trace.InCluster(c.Name())
	if err := from.Send(given.Context(), &network.Call{Exchange: conn, What: what, Body: c.request.Body}); err != nil {
		return nil, err
	}
	switch {
	case c.response.Err != nil || c.response.Object == nil:
		return c.httpResponse(given), nil
	case c.request.Subresource == "exec":
		return conn.exec()
	case c.request.Subresource == "log":
		return conn.logs()
	}
	return conn.proxy()
}

func (c *connection) Describe(e *trace.Event) chance.Delay {
	latency := c.apiCall.Describe(e)
	_, e.Object.Name, _, _ = utilnet.SplitSchemeNamePort(c.request.Name)
	return latency
}

func (c *connection) Serve(call *network.Call) {
	if c.apiCall.Serve(call); c.response.Err != nil {
		return
	}
	if name := c.guard(); name != "" {
		_ = c.unmodelled(fmt.Sprintf("the %s, which admits CONNECT to %s/%s", name, c.request.Resource.Resource, c.request.Subresource))
	}
	var err error
	switch c.request.Subresource {
	case "exec":
		err = c.findCommand()
	case "log":
		err = c.findLog()
	default:
		err = c.findTarget()
	}
	if err != nil {
		c.answer(call, apiserver.Refusal(err))
	}
}

// guard names a webhook configuration or an admission policy that a real server would ask first.
func (c *connection) guard() string {
	if c.request.Subresource == "log" {
		return ""
	}
	resource, sub := c.request.Resource.Resource, c.request.Subresource
	hasAny := func(all []string, wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(w string) bool { return slices.Contains(all, w) })
	}
	applies := func(given any) bool {
		var rule admissionv1.RuleWithOperations
		fields, _ := given.(map[string]any)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &rule) == nil &&
			(slices.Contains(rule.Operations, admissionv1.Connect) || slices.Contains(rule.Operations, admissionv1.OperationAll)) &&
			hasAny(rule.APIGroups, "", "*") && hasAny(rule.Resources, resource+"/"+sub, resource+"/*", "*/"+sub, "*/*")
	}
	for _, kind := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations", "validatingadmissionpolicies"} {
		for _, object := range c.List(admissionv1.Resource(kind), "") {
			rules, _, _ := unstructured.NestedSlice(object, "spec", "matchConstraints", "resourceRules")
			hooks, _ := object["webhooks"].([]any)
			for _, hook := range hooks {
				fields, _ := hook.(map[string]any)
				own, _ := fields["rules"].([]any)
				rules = append(rules, own...)
			}
			if slices.ContainsFunc(rules, applies) {
				return fmt.Sprint(object["kind"], " ", RefOf(nil, object).Name)
			}
		}
	}
	return ""
}

func badRequest(format string, args ...any) error {
	return apierrors.NewBadRequest(fmt.Sprintf(format, args...))
}

// flag reads a boolean of a query as the API server does.
func flag(query url.Values, name string) bool {
	return query.Has(name) && query.Get(name) != "0" && !strings.EqualFold(query.Get(name), "false")
}

// findContainer sets the container that the request means.
func (c *connection) findContainer() error {
	pod, name := c.Actors.Pod(c.request.Namespace, c.request.Name), c.request.Query.Get("container")
	if name == "" && len(pod.Spec.Containers) > 1 {
		var names []string
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			names = append(names, container.Name)
		}
		return badRequest("a container name must be specified for pod %s, choose one of: %s", pod.Name, names)
	} else if name == "" {
		name = pod.Spec.Containers[0].Name
	}
	var found bool
	if c.container, found = containerNamed(pod, name); !found {
		return badRequest("container %s is not valid for pod %s", name, pod.Name)
	}
	return c.Actors.Unreachable(pod)
}

func (c *connection) findCommand() error {
	if err := c.findContainer(); err != nil {
		return err
	}
	query, pod := c.request.Query, c.container.Pod
	switch {
	case pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending:
		return badRequest("pod %s does not have a host assigned", pod.Name)
	case !execstream.Upgrades(c.given):
		return badRequest("Upgrade request required")
	case !flag(query, "stdin") && !flag(query, "stdout") && !flag(query, "stderr"):
		return badRequest("you must specify at least 1 of stdin, stdout, stderr")
	case !query.Has("command"):
		return badRequest("missing required cmd")
	case !c.runs(c.container):
		return fmt.Errorf("container not found (%q)", c.container.Name)
	}
	return nil
}

func (c *connection) exec() (*http.Response, error) {
	query := c.request.Query
	return execstream.Upgrade(c.from.Life(), c.given, execstream.Command{
		Stdin: flag(query, "stdin"), Stdout: flag(query, "stdout"), Stderr: flag(query, "stderr") && !flag(query, "tty"), TTY: flag(query, "tty"),
		Run: func(ctx context.Context, stdin string) execstream.Result {
			call, err := c.ask(ctx, c.from, c.container, podscript.Request{To: scenario.PodExec, Command: query["command"], Stdin: stdin})
			if err != nil {
				return execstream.Result{Err: err}
			} else if call.refused {
				return execstream.Result{Err: errors.New(string(call.answer.Body))}
			}
			return execstream.Result{Stdout: call.answer.Body, Stderr: []byte(call.answer.Stderr), ExitCode: call.answer.ExitCode}
		},
	})
}
