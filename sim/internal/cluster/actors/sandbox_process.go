package actors

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

const (
	// exitKilled is the exit code of a process that SIGKILL has ended.
	exitKilled = 137
	// leastGrace is the time from SIGTERM to SIGKILL when the grace period is used up.
	leastGrace = 2 * time.Second
	// relist is how long a real kubelet may take to see a container run, upon which it probes its readiness.
	relist = time.Second
)

// process is one run of a container, with its probes and its stopping.
type process struct {
	container *container
	// running is nil for a process that is pretended.
	running cri.Running
	since   time.Time
	// started says that its startup probe has passed, and over that it has ended.
	started, ready, over bool

	// stopBy is zero until it is to stop. It gets SIGTERM once its preStop hook is done and it is not held.
	stopBy, signalled time.Time
	failure           string
	hookDone, held    bool
}

// after runs a task of a program's process later, unless that has ended by then.
func (p *process) after(d time.Duration, task func()) {
	if p.running == nil {
		return
	}
	p.container.sandbox.host.After(d, func() {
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

// stop may be called again, to release the process or to bring its end forward.
func (p *process) stop(by time.Time, failure string, held bool) {
	first := p.stopBy.IsZero()
	if first || by.Before(p.stopBy) {
		p.stopBy = by
		if !p.signalled.IsZero() {
			p.after(max(time.Until(by), leastGrace), p.kill)
		} else {
			p.after(time.Until(by), p.finishHook)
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

// ask sends one probe. It reports false if the port has a name that the container lacks.
func (p *process) ask(how corev1.ProbeHandler, timeout time.Duration, done func(error)) bool {
	s, port := p.container.sandbox, portNumber(probedPort(how), *p.container.spec)
	if port != 0 {
		s.host.Probe(netip.AddrPortFrom(podAddress(s.address), uint16(port)), how, timeout, func(err error) {
			if !p.over {
				done(err)
			}
		})
	}
	return port != 0
}

func probedPort(how corev1.ProbeHandler) intstr.IntOrString {
	switch {
	case how.HTTPGet != nil:
		return how.HTTPGet.Port
	case how.TCPSocket != nil:
		return how.TCPSocket.Port
	case how.GRPC != nil:
		return intstr.FromInt32(how.GRPC.Port)
	}
	return intstr.IntOrString{}
}

func (p *process) startProbes() {
	c := p.container
	s, spec := c.sandbox, c.spec
	begin := func(notice time.Duration) {
		p.setStarted()
		p.ready = spec.ReadinessProbe == nil
		p.probe(spec.ReadinessProbe, time.Now().Add(notice), func(err error) bool {
			p.setReady(err == nil)
			return true
		})
		p.probe(spec.LivenessProbe, s.created, func(err error) bool { return p.survives("liveness", spec.LivenessProbe, err) })
	}
	if spec.StartupProbe == nil {
		begin(relist)
		return
	}
	p.probe(spec.StartupProbe, s.created, func(err error) bool {
		if p.survives("startup", spec.StartupProbe, err) {
			begin(0)
			s.kubelet.queue.add(s.name)
		}
		return false
	})
}

// survives stops the process if a probe has failed, unless it is stopping already.
func (p *process) survives(which string, probe *corev1.Probe, err error) bool {
	c := p.container
	if spec := &c.sandbox.pod.Spec; err != nil && p.stopBy.IsZero() {
		c.replace = spec.RestartPolicy != corev1.RestartPolicyNever
		grace := gracePeriod(cmp.Or(probe.TerminationGracePeriodSeconds, spec.TerminationGracePeriodSeconds))
		p.stop(time.Now().Add(grace), fmt.Sprintf("it failed its %s probe: %v", which, err), false)
	}
	return p.stopBy.IsZero()
}

// probe checks the process at every period from origin on, once the initial delay has passed.
// Each result that has met its threshold goes to verdict, which says whether to go on.
func (p *process) probe(spec *corev1.Probe, origin time.Time, verdict func(error) bool) {
	if spec == nil {
		return
	}
	var (
		period         = seconds(max(spec.PeriodSeconds, 1))
		passes, misses int32
		check          func()
	)
	next := func(earliest time.Time) {
		ticks := (max(earliest.Sub(origin), 0) + period - 1) / period
		p.after(time.Until(origin.Add(ticks*period)), check)
	}
	check = func() {
		began := time.Now()
		p.ask(spec.ProbeHandler, seconds(max(spec.TimeoutSeconds, 1)), func(err error) {
			if err == nil {
				passes, misses = passes+1, 0
			} else {
				passes, misses = 0, misses+1
			}
			if decided := passes >= max(spec.SuccessThreshold, 1) || misses >= max(spec.FailureThreshold, 1); !decided || verdict(err) {
				next(began.Add(1))
			}
		})
	}
	earliest := p.since.Add(max(seconds(spec.InitialDelaySeconds), relist))
	if earliest.Before(time.Now()) {
		earliest = time.Now()
	}
	next(earliest)
}
