package actors

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// exitTerminated is the exit code of a process that SIGTERM has ended.
const exitTerminated = 143

// A pretended process has no task of its own, since there may be very many. Each sync
// works out from the clock and the pod's script what has become of it.

// pretend brings a process up to date, unless it is a program's. One that is fresh has only just started.
func (p *process) pretend(script script, fresh bool) {
	if p.running != nil || p.over {
		return
	}
	c := p.container
	s := c.sandbox
	if c.starts > 1 {
		script, _ = s.kubelet.scriptOf(s.pod, c.starts-1) // the sync has checked it
	}
	switch {
	case !p.stopBy.IsZero():
		p.pretendToStop(script)
		return
	case p.doom != nil: // a rule says how it ends
	case c.init:
		p.end(cri.Ending{})
		return
	case c.sidecar || !s.past(p.since, script.run):
	case fresh:
		s.kubelet.queue.add(s.name) // a container that ends at once is still seen to run
	default:
		p.end(cri.Ending{Code: script.exitCode})
		return
	}
	p.warm = s.past(p.since, script.ready)
}

func (p *process) pretendToStop(script script) {
	c := p.container
	s := c.sandbox
	wait, code := script.stop, int32(exitTerminated)
	switch {
	case p.signalled.IsZero():
		return
	case s.overdue:
		wait = 0
	case !c.main():
		wait, code = 0, 0
	case s.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		code = 0 // a server that is asked to stop has done its job; a task has not
	}
	if grace := p.stopBy.Sub(p.signalled); wait > max(grace, 0) {
		wait, code = grace, exitKilled
	}
	if s.past(p.signalled, wait) {
		p.end(cri.Ending{Code: code})
	}
}

// adopt takes the containers to be as a status says that someone else has written, so that the pod can be stopped.
func (s *sandbox) adopt() {
	given := slices.Concat(s.pod.Status.InitContainerStatuses, s.pod.Status.ContainerStatuses)
	begun := s.pod.Status.Phase == corev1.PodRunning
	s.address = 0 // the pod keeps the one in its status
	for _, c := range s.containers {
		if c.process != nil {
			c.process.over = true
		}
		*c = container{sandbox: s, spec: c.spec, init: c.init, sidecar: c.sidecar, passed: begun}
		if !begun {
			continue
		}
		c.image, c.starts = c.spec.Image, 1
		if c.init {
			c.last = &corev1.ContainerStateTerminated{Reason: "Completed"}
			continue
		}
		c.process = &process{container: c, since: time.Now(), started: true}
		if i := slices.IndexFunc(given, func(status corev1.ContainerStatus) bool { return status.Name == c.spec.Name }); i >= 0 {
			if c.starts, c.last = given[i].RestartCount+1, given[i].LastTerminationState.Terminated; given[i].State.Running != nil {
				c.process.since = given[i].State.Running.StartedAt.Time
			}
		}
	}
}
