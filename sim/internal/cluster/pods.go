package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// scriptPods has the pods follow the rules of `cluster.pods`, of which there may be none.
func (c *Cluster) scriptPods() {
	k := c.config.Kernel
	c.script = podscript.New(podscript.Config{
		Rules: c.config.Pods, Start: time.Now().Add(-k.Now()), Stop: k.Stop,
		Stored: func(pod *corev1.Pod) map[string]any { return c.Get(corev1.Resource("pods"), pod.Namespace, pod.Name) },
	})
	if len(c.config.Pods) > 0 {
		c.services = c.Actors.Script(c.script, c.services, c.Seed().With("services"))
	}
}

// RequireRulesUsed fails each rule of `cluster.pods` of which a part was never used.
func (c *Cluster) RequireRulesUsed(fail func(name, expected, seen string)) {
	c.script.Unused(func(name, expected, seen string) {
		if c.Name() != "" {
			name = "clusters." + c.Name() + "." + name
		}
		fail(name, expected, seen)
	})
}

// current returns a container as it is now, unless its pod is gone.
func (c *Cluster) current(was podscript.Container) (podscript.Container, bool) {
	if pod := c.Actors.Pod(was.Pod.Namespace, was.Pod.Name); pod != nil && pod.UID == was.Pod.UID {
		return containerNamed(pod, was.Name)
	}
	return podscript.Container{}, false
}

func containerNamed(pod *corev1.Pod, name string) (podscript.Container, bool) {
	for _, all := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		if i := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			return podscript.Container{Pod: pod, Container: &all[i]}, true
		}
	}
	return podscript.Container{}, false
}

// statusOf goes by the pod's phase where a scenario has written no more than that.
func statusOf(c podscript.Container) (status corev1.ContainerStatus) {
	for _, s := range slices.Concat(c.Pod.Status.ContainerStatuses, c.Pod.Status.InitContainerStatuses) {
		if s.Name == c.Name {
			status = s
		}
	}
	switch phase := c.Pod.Status.Phase; {
	case phase == corev1.PodSucceeded || phase == corev1.PodFailed:
		if status.State.Running != nil || status.State == (corev1.ContainerState{}) {
			status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
		}
	case phase == corev1.PodRunning && status.State == corev1.ContainerState{}:
		status.State.Running = &corev1.ContainerStateRunning{}
	}
	return status
}

// runs reports whether a container can answer.
func (c *Cluster) runs(container podscript.Container) bool {
	return statusOf(container).State.Running != nil && c.Actors.NodeIsUp(container.Pod)
}

var errNotRunning = errors.New("container is not running")

// podCall is one request to a container that the rules answer. To measures and faults it is a call of scenario.PodService.
type podCall struct {
	cluster   *Cluster
	container podscript.Container
	request   podscript.Request

	// answer is what the container said, since when it may have, and err why it said nothing.
	answer scenario.PodAnswer
	since  time.Time
	err    error
	// refused says that answer is a fault's.
	refused bool
	// restarts is the container's count when the call began, and slow says that its reply takes time.
	restarts int32
	slow     bool
}

// ask blocks the calling goroutine until a container has answered.
func (c *Cluster) ask(ctx context.Context, from *network.Peer, container podscript.Container, request podscript.Request) (*podCall, error) {
	call := &podCall{cluster: c, container: container, request: request}
	what := fmt.Sprintln(scenario.PodService, c.Name(), container.Pod.Namespace, container.Pod.Name, container.Name, request.To, request.Port, request.Method, request.Path)
	if err := from.Send(ctx, &network.Call{Exchange: call, What: what, Body: []byte(strings.Join(request.Command, " ") + request.Stdin)}); err != nil {
		return nil, err
	}
	if call.slow && call.err == nil && !call.refused && !from.Park(what, func() { _, call.err = call.respondent() }) {
		return nil, network.ErrKilled
	}
	return call, call.err
}

// respondent returns the container, unless the process that was asked has ended. A log outlasts that.
func (c *podCall) respondent() (podscript.Container, error) {
	container, exists := c.cluster.current(c.container)
	if !exists || c.request.To != scenario.PodLogs && (!c.cluster.runs(container) || statusOf(container).RestartCount != c.restarts) {
		return container, errNotRunning
	}
	return container, nil
}

func (c *podCall) Describe(e *trace.Event) chance.Delay {
	e.Object = c.cluster.Ref(trace.Ref{Kind: "Pod", Namespace: c.container.Pod.Namespace, Name: c.container.Pod.Name})
	e.Call.Service, e.Call.Operation, e.Call.Path = scenario.PodService, cmp.Or(c.request.Method, string(c.request.To)), c.request.Path
	container, exists := c.cluster.current(c.container)
	if !exists {
		return chance.Delay{}
	}
	c.restarts = statusOf(container).RestartCount
	reply := c.cluster.script.Find(container, c.request)
	if reply == nil {
		return chance.Delay{}
	}
	c.slow = reply.Latency.Median > 0
	// The rule's own pattern stands for a command, whose words may hold a Secret's values.
	e.Call.Operation, e.Call.Command = cmp.Or(reply.Operation, e.Call.Operation), reply.Command.Text
	return reply.Latency
}

func (c *podCall) Serve(call *network.Call) {
	traced := call.Event.Call
	container, err := c.respondent()
	if err != nil {
		c.err, traced.Status, traced.Error = err, http.StatusBadGateway, err.Error()
		return
	}
	reply := c.cluster.script.Find(container, c.request)
	if reply == nil {
		c.err, traced.Status = c.cluster.unmodelled(podscript.Unanswered(container, c.request)), http.StatusNotImplemented
		return
	}
	c.answer, c.err = c.cluster.script.Give(reply, container.Pod)
	if c.since, traced.Status = reply.Since, c.answer.Status; c.answer.ExitCode != 0 {
		traced.Status, traced.Error = http.StatusInternalServerError, fmt.Sprint("exit code ", c.answer.ExitCode)
	}
}

func (c *podCall) Refuse(call *network.Call, status int) {
	call.Event.Call.Status, c.refused = status, true
	c.answer.Reply = scenario.Reply{Status: status, Body: []byte(http.StatusText(status))}
}

func (c *podCall) LoseReply() { c.err = cmp.Or[error](c.err, network.ErrLostReply) }
