package actors

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

const (
	// exitKilled is the exit code of a process that SIGKILL has ended.
	exitKilled = 137
	// leastGrace is the time from SIGTERM to SIGKILL when the grace period is used up.
	leastGrace = 2 * time.Second
)

// process is one run of a container, with its probes and its stopping.
type process struct {
	container *container
	// running is nil for a process that is pretended.
	running cri.Running
	since   time.Time
	// started says that its startup probe has passed, and over that it has ended.
	started, ready, over bool
	// warm is false until a pretended process has run for its `ready` delay.
	warm bool
	// doom is nil unless a rule is to crash it.
	doom *doom

	// stopBy is zero until it is to stop. It gets SIGTERM once its preStop hook is done and it is not held.
	stopBy, signalled time.Time
	failure           string
	hookDone, held    bool
}

// after runs a task later, unless the process has ended by then.
func (p *process) after(d time.Duration, task func()) {
	s := p.container.sandbox
	schedule := s.kubelet.cluster.After
	if s.podRunner != nil {
		schedule = s.host.After
	}
	schedule(d, func() {
		if !p.over {
			task()
		}
	})
}

func (p *process) end(ending cri.Ending) {
	if !p.over {
		p.over = true
		p.container.ended(p, ending)
	}
}

// kill leaves a pretended process alone.
func (p *process) kill() {
	if p.running != nil {
		p.running.Kill()
	}
}

func (p *process) setStarted() {
	p.started = true
	p.container.passed = p.container.passed || p.container.sidecar
}

func (p *process) setReady(ready bool) {
	if s := p.container.sandbox; p.ready != ready {
		p.ready = ready
		s.kubelet.queue.add(s.name)
	}
}

// announce records why the process is about to be stopped, unless it is stopping already.
func (p *process) announce(why string) {
	if p.stopBy.IsZero() {
		p.container.record(corev1.EventTypeNormal, "Killing", why, p.container.spec.Name)
	}
}

// stop may be called again, to release the process or to bring its end forward.
func (p *process) stop(by time.Time, failure string, held bool) {
	first := p.stopBy.IsZero()
	if first || by.Before(p.stopBy) {
		p.stopBy = by
		switch {
		case p.running == nil:
		case p.signalled.IsZero():
			p.after(time.Until(by), p.finishHook)
		default:
			p.after(max(time.Until(by), leastGrace), p.kill)
		}
	}
	if p.held = held; first {
		p.failure = failure
		p.preStop()
	}
	p.signal()
}

func (p *process) preStop() {
	c := p.container
	switch hooks := c.spec.Lifecycle; {
	case hooks == nil || hooks.PreStop == nil || !c.hadProgram || time.Until(p.stopBy) <= 0:
		p.hookDone = true
	case hooks.PreStop.Sleep != nil:
		p.after(seconds(hooks.PreStop.Sleep.Seconds), p.finishHook)
	case hooks.PreStop.HTTPGet != nil:
		p.hookDone = !p.ask(corev1.ProbeHandler{HTTPGet: hooks.PreStop.HTTPGet}, time.Until(p.stopBy), func(error) { p.finishHook() })
	default: // a tcpSocket hook, which always fails
		p.hookDone = true
	}
}

func (p *process) finishHook() {
	p.hookDone = true
	p.signal()
}

func (p *process) signal() {
	if !p.hookDone || p.held || !p.signalled.IsZero() {
		return
	}
	if p.signalled = time.Now(); p.running != nil {
		p.running.Terminate(p.failure)
		p.after(max(time.Until(p.stopBy), leastGrace), p.kill)
	}
}
