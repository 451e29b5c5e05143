package podscript

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Request is what a container is asked.
type Request struct {
	To scenario.PodRequest
	// Command and Stdin are for exec, and the rest for HTTP.
	Command      []string
	Stdin        string
	Port         int32
	Method, Path string
}

func (r Request) fits(reply *scenario.PodReply, c Container) bool {
	switch {
	case reply.To != r.To:
		return false
	case r.To == scenario.PodHTTP:
		onPath, _ := path.Match(reply.Path, r.Path) // the loader has checked the pattern
		return onPort(reply, c, r.Port) && (reply.Path == "" || onPath) && (reply.Method == "" || reply.Method == r.Method)
	}
	return reply.Command.Matches(strings.Join(r.Command, " ")) && reply.Stdin.Matches(r.Stdin)
}

// onPort keeps a reply that names no port from hiding a request to the wrong one.
func onPort(reply *scenario.PodReply, c Container, port int32) bool {
	return reply.Port == port || reply.Port == 0 && (len(c.Ports) == 0 || slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port }))
}

// Listens reports whether a rule has a container speak HTTP on a port. With named, only a reply that gives the port counts.
func (s *Script) Listens(c Container, port int32, named bool) bool {
	return slices.ContainsFunc(s.Rules, func(rule *scenario.PodRule) bool {
		return chooses(rule, c) && slices.ContainsFunc(rule.Replies, func(reply *scenario.PodReply) bool {
			return reply.To == scenario.PodHTTP && onPort(reply, c, port) && (!named || reply.Port != 0)
		})
	})
}

// MayAnswer reports whether a request could have a reply at some time, whatever the pod's labels then are.
func (s *Script) MayAnswer(c Container, r Request) bool {
	return slices.ContainsFunc(s.Rules, func(rule *scenario.PodRule) bool {
		return mayChoose(rule, c) && slices.ContainsFunc(rule.Replies, func(reply *scenario.PodReply) bool { return r.fits(reply, c) })
	})
}

// Reply is a reply, and since when its rule has held at the earliest.
type Reply struct {
	*scenario.PodReply
	Since time.Time
}

// Find returns the reply that a request would get now, or nil. It changes nothing.
func (s *Script) Find(c Container, r Request) *Reply {
	var i int
	for rule := range s.holding(c, func(rule *scenario.PodRule) bool {
		i = slices.IndexFunc(rule.Replies, func(reply *scenario.PodReply) bool { return r.fits(reply, c) })
		return i >= 0
	}) {
		return &Reply{rule.Replies[i], s.Start.Add(rule.From)}
	}
	return nil
}

// Give has a pod answer with a reply. It stops the run if that cannot be worked out.
func (s *Script) Give(reply *Reply, pod *corev1.Pod) (scenario.PodAnswer, error) {
	answer, err := reply.Answer(s.Stored(pod))
	if err != nil {
		s.Stop(err)
		return answer, err
	}
	if s.answered[reply.PodReply] = true; reply.Becomes != "" && reply.Becomes != s.states[pod.UID] {
		if s.states[pod.UID] = reply.Becomes; s.OnState != nil {
			s.OnState(pod)
		}
	}
	return answer, nil
}

// Unanswered words a request that has no reply, and the rule that would give it one.
func Unanswered(c Container, r Request) string {
	const shown = 300
	what, reply := "the logs of", `logs: "..."`
	switch command := strings.Join(r.Command, " "); r.To {
	case scenario.PodExec:
		what, reply = fmt.Sprintf("the command %.*q in", shown, command), fmt.Sprintf(`exec: [{command: %.*q, stdout: "..."}]`, shown, strings.ReplaceAll(command, "${", "$${"))
		if r.Stdin != "" {
			what = fmt.Sprintf("the command %.*q, with the input %.*q, in", shown, command, shown, r.Stdin)
		}
	case scenario.PodHTTP:
		what, reply = fmt.Sprintf("%s %q on port %d of", r.Method, r.Path, r.Port), fmt.Sprintf(`http: [{port: %d, method: %s, path: %q, body: "..."}]`, r.Port, r.Method, r.Path)
	case scenario.PodLogs:
	}
	return fmt.Sprintf("%s the container %s of the pod %s/%s, for which no rule has a reply; add one under `cluster.pods`, such as {image: %q, %s}",
		what, c.Name, c.Pod.Namespace, c.Pod.Name, c.Image, reply)
}
