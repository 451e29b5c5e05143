package actors

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Script has the kubelet follow the rules of `cluster.pods`. It returns services, or new ones if those are nil.
// It must come before the first Observe.
func (a *Actors) Script(rules *podscript.Script, services *Services, key chance.Key) *Services {
	if k := a.kubelet; k != nil {
		k.rules, rules.OnState = rules, func(pod *corev1.Pod) { k.queue.add(nameOf(pod)) }
		// The kubelet's own writes may make such a rule hold.
		if slices.ContainsFunc(rules.Rules, func(rule *scenario.PodRule) bool { return rule.Crash != nil && rule.Where != nil }) {
			follow(k.queue, a.pods)
		}
	}
	if services == nil {
		services = newServices(a, key, func(string) bool { return false })
	}
	services.scripted = true
	return services
}

// Pod returns a stored pod, which must not be modified, or nil.
func (a *Actors) Pod(namespace, pod string) *corev1.Pod { return a.pods.objects[name{namespace, pod}] }

// NodeIsUp reports whether a pod's machine is there.
func (a *Actors) NodeIsUp(pod *corev1.Pod) bool { return kubeletAlive(a.nodeOf(pod)) }

// Unreachable returns why the API server cannot get at a pod's containers through its kubelet, or nil.
func (a *Actors) Unreachable(pod *corev1.Pod) error {
	switch health := healthOf(a.nodeOf(pod)); health {
	case noKubelet:
		return fmt.Errorf("error dialing backend: dial tcp %s:10250: connect: no route to host", pod.Spec.NodeName)
	case noRuntime:
		return errors.New("rpc error: code = Unavailable desc = connection error: the container runtime is down")
	default:
		return nil
	}
}

// Printed returns the log of a container's latest run, or of the one before. It is nil unless that was a program's.
func (a *Actors) Printed(pod *corev1.Pod, container string, earlier bool) *cri.Log {
	if a.kubelet == nil || a.kubelet.sandboxes[nameOf(pod)] == nil {
		return nil
	}
	for _, c := range a.kubelet.sandboxes[nameOf(pod)].containers {
		if c.spec.Name == container && earlier {
			return c.earlierLog
		} else if c.spec.Name == container {
			return c.log
		}
	}
	return nil
}

func (c *container) forRules() podscript.Container {
	return podscript.Container{Pod: c.sandbox.pod, Container: c.spec}
}

// doom is a rule by which a process is to crash.
type doom struct {
	rule *scenario.PodRule
	// since is when the rule came to hold for the process.
	since  time.Time
	struck bool
}

// meetDoom crashes a process once a rule has held for it for long enough. One that is fresh has only just started.
func (p *process) meetDoom(fresh bool) {
	c := p.container
	s, rules := c.sandbox, c.sandbox.kubelet.rules
	if rules == nil || !p.stopBy.IsZero() || p.doom != nil && p.doom.struck {
		return
	}
	if next := rules.NextDoom(c.forRules()); !next.IsZero() {
		s.past(next, 0)
	}
	switch rule := rules.Doom(c.forRules()); {
	case rule == nil:
		p.doom = nil
		return
	case p.doom == nil || p.doom.rule != rule:
		p.doom = &doom{rule: rule, since: time.Now()}
	}
	switch {
	case !s.past(p.doom.since, p.doom.rule.Crash.After):
	case fresh:
		s.kubelet.queue.add(s.name) // a container that ends at once is still seen to run
	default:
		rules.Crashed(p.doom.rule, c.forRules())
		if p.doom.struck = true; p.running != nil {
			p.kill()
		} else {
			p.end(cri.Ending{})
		}
	}
}

// probeRequest reports false for a probe that no rule could answer.
func (c *container) probeRequest(how corev1.ProbeHandler) (podscript.Request, bool) {
	switch {
	case how.Exec != nil:
		return podscript.Request{To: scenario.PodExec, Command: how.Exec.Command}, true
	case how.HTTPGet != nil && how.HTTPGet.Host == "":
		address, err := url.Parse(how.HTTPGet.Path)
		if err != nil {
			address = &url.URL{Path: how.HTTPGet.Path}
		}
		return podscript.Request{To: scenario.PodHTTP, Port: portNumber(how.HTTPGet.Port, *c.spec), Method: http.MethodGet, Path: path.Join("/", address.Path)}, true
	}
	return podscript.Request{}, false
}

// scripts says whether the rules may have a reply for a probe, which may be nil.
func (c *container) scripts(probe *corev1.Probe) bool {
	rules := c.sandbox.kubelet.rules
	if probe == nil || rules == nil {
		return false
	}
	request, ok := c.probeRequest(probe.ProbeHandler)
	return ok && rules.MayAnswer(c.forRules(), request)
}

// askRules has the rules answer a probe. That of a pretended container passes while they have no reply.
func (p *process) askRules(how corev1.ProbeHandler, timeout time.Duration, done func(error)) {
	c := p.container
	k := c.sandbox.kubelet
	request, _ := c.probeRequest(how)
	reply := k.rules.Find(c.forRules(), request)
	if reply == nil {
		if p.running != nil {
			k.cluster.Unmodelled("a probe with " + podscript.Unanswered(c.forRules(), request))
		}
		p.after(0, func() { done(nil) })
		return
	}
	answer, err := k.rules.Give(reply, c.sandbox.pod)
	latency := reply.Latency.Draw(c.sandbox.name.seed(k.key.With("probe", c.spec.Name)).Int(time.Now().UnixNano()))
	switch {
	case latency > timeout:
		latency, err = timeout, fmt.Errorf("timed out after %s", timeout)
	case answer.ExitCode != 0:
		err = errors.New(string(answer.Body) + answer.Stderr)
	case answer.Status >= http.StatusBadRequest:
		err = fmt.Errorf("HTTP probe failed with statuscode: %d", answer.Status)
	}
	p.after(latency, func() { done(err) })
}
