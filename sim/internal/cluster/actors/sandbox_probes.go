package actors

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// relist is how long a real kubelet may take to see a container run, upon which it probes its readiness.
const relist = time.Second

// ask sends one probe. It reports false if the port has a name that the container lacks.
func (p *process) ask(how corev1.ProbeHandler, timeout time.Duration, done func(error)) bool {
	if how.Exec != nil || p.running == nil {
		p.askRules(how, timeout, done)
		return true
	}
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

// startProbes leaves out those of a pretended container for which the rules have no reply.
func (p *process) startProbes() {
	c := p.container
	s := c.sandbox
	own := func(probe *corev1.Probe) *corev1.Probe {
		if p.running == nil && !c.scripts(probe) {
			return nil
		}
		return probe
	}
	startup, readiness, liveness := own(c.spec.StartupProbe), own(c.spec.ReadinessProbe), own(c.spec.LivenessProbe)
	begin := func(notice time.Duration) {
		p.setStarted()
		p.ready = readiness == nil
		p.probe("Readiness", readiness, time.Now().Add(notice), func(err error) bool {
			p.setReady(err == nil)
			return true
		})
		p.probe("Liveness", liveness, s.created, func(err error) bool { return p.survives("liveness", liveness, err) })
	}
	if startup == nil {
		begin(relist)
		return
	}
	p.probe("Startup", startup, s.created, func(err error) bool {
		if p.survives("startup", startup, err) {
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
		p.announce("Container %s failed " + which + " probe, will be restarted")
		p.stop(time.Now().Add(grace), fmt.Sprintf("it failed its %s probe: %v", which, err), false)
		c.sandbox.kubelet.queue.add(c.sandbox.name)
	}
	return p.stopBy.IsZero()
}

// probe checks the process at every period from origin on, once the initial delay has passed.
// Each result that has met its threshold goes to verdict, which says whether to go on.
func (p *process) probe(which string, spec *corev1.Probe, origin time.Time, verdict func(error) bool) {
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
				p.container.record(corev1.EventTypeWarning, "Unhealthy", "%s probe failed: %s", which, err.Error())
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
