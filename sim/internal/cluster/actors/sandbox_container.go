package actors

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// container is one container of a sandbox, through all of its restarts.
type container struct {
	sandbox       *sandbox
	spec          *corev1.Container
	init, sidecar bool
	// passed says that the containers after it need not wait for it any more.
	passed, hadProgram bool

	// process is nil unless it runs. Its image is that of the latest start.
	process *process
	image   string
	starts  int32
	// pulled is the latest image that has reached the node, and failed is nil unless a later one could not.
	pulled string
	failed *failedPull
	// last and earlier are the two latest endings.
	last, earlier *corev1.ContainerStateTerminated
	// log and earlierLog are those of the two latest runs, and nil for one that was pretended.
	log, earlierLog *cri.Log
	waiting         *corev1.ContainerStateWaiting
	// replace says that the kubelet stopped it in order to start it again.
	replace bool
	// restartAt is when it may start again, and endings counts those since its last healthy run.
	restartAt time.Time
	endings   int
}

func (c *container) main() bool { return !c.init && !c.sidecar }

func (c *container) program() bool {
	return c.sandbox.podRunner != nil && c.sandbox.host.Runtime.Runs(c.spec.Image)
}

// finished says that it has ended, and that its restart policy leaves it so.
func (c *container) finished() bool {
	if c.process != nil || c.last == nil || c.sidecar || c.replace {
		return false
	}
	policy := c.sandbox.pod.Spec.RestartPolicy
	return policy == corev1.RestartPolicyNever || c.last.ExitCode == 0 && (c.init || policy == corev1.RestartPolicyOnFailure)
}

// advance stops the container if its image has changed, and starts it if it is time to.
func (c *container) advance(script script) {
	s, changed := c.sandbox, c.image != c.spec.Image
	if p := c.process; p != nil {
		if changed && !c.init {
			c.replace = true
			p.announce("Container %s definition changed, will be restarted")
			p.stop(time.Now().Add(gracePeriod(s.pod.Spec.TerminationGracePeriodSeconds)), "", false)
		}
		p.meetDoom(false)
		p.pretend(script, false)
	}
	if c.process != nil || c.finished() || !changed && !s.past(c.restartAt, 0) || !c.pull(script) {
		return
	}
	if c.start(changed); c.process != nil {
		c.process.meetDoom(true)
		c.process.pretend(script, true)
	}
}

func (c *container) start(newImage bool) {
	s := c.sandbox
	given, err := c.describe()
	if refusal, is := errors.AsType[notModelled](err); is {
		s.kubelet.cluster.Unmodelled(fmt.Sprintf("%s, in the container %s of the pod %s", refusal, c.spec.Name, s.name))
	}
	if err != nil {
		if c.waiting == nil || c.waiting.Message != err.Error() {
			c.record(corev1.EventTypeWarning, "Failed", "Error: %s", err.Error())
		}
		c.waiting = &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: err.Error()}
		return
	}
	if newImage && c.hadProgram {
		s.host.Runtime.Release(c.id())
	}
	if newImage && c.starts > 0 {
		c.endings = 1
	}
	p := &process{container: c, since: time.Now()}
	c.process, c.image, c.waiting, c.replace, c.hadProgram = p, c.spec.Image, nil, false, c.program()
	c.starts++
	if c.log, c.earlierLog = nil, c.log; c.hadProgram {
		c.log = &cri.Log{}
		given.Ended, given.Log = p.end, c.log
		p.running, p.warm = s.host.Runtime.Start(given), true
	}
	c.record(corev1.EventTypeNormal, "Created", "Created container: %s", c.spec.Name)
	c.record(corev1.EventTypeNormal, "Started", "Started container %s", c.spec.Name)
	p.startProbes()
}

// describe returns what a process of the container is given, or why it cannot start.
func (c *container) describe() (cri.Container, error) {
	s := c.sandbox
	if !c.program() {
		if missing, message := s.kubelet.missingInput(s.pod, variableInputs(c.spec)); message != "" {
			s.kubelet.waiting.add(missing, s.name)
			return cri.Container{}, errors.New(message)
		}
		return cri.Container{}, nil
	}
	env, err := c.environment()
	if err != nil {
		return cri.Container{}, err
	}
	hostname := cmp.Or(s.pod.Spec.Hostname, s.name.name)
	hostname = strings.TrimRight(hostname[:min(len(hostname), validation.DNS1123LabelMaxLength)], "-.")
	if fqdn := s.pod.Spec.SetHostnameAsFQDN; fqdn != nil && *fqdn && s.pod.Spec.Subdomain != "" {
		hostname = strings.Join([]string{hostname, s.pod.Spec.Subdomain, s.name.namespace, "svc", clusterDomain}, ".")
	}
	given := cri.Container{
		ID: c.id(), Image: c.spec.Image, Command: env.expandAll(c.spec.Command), Args: env.expandAll(c.spec.Args),
		Dir: c.spec.WorkingDir, Hostname: hostname, IP: podAddress(s.address).String(), NodeDNS: s.pod.Spec.DNSPolicy == corev1.DNSDefault,
		Task: c.init || c.main() && s.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways,
	}
	if security := c.spec.SecurityContext; security != nil && security.ReadOnlyRootFilesystem != nil {
		given.ReadOnlyRoot = *security.ReadOnlyRootFilesystem
	}
	given.Mounts, err = s.volumes.mounts(c.spec.VolumeMounts, env)
	if _, set := env["HOSTNAME"]; !set {
		env["HOSTNAME"] = hostname
	}
	given.Env = env.list()
	return given, err
}

// ended notes the end of its process, and when the next may start.
func (c *container) ended(p *process, ending cri.Ending) {
	s := c.sandbox
	c.process, c.earlier = nil, c.last
	c.last = termination(p.since, ending.Code)
	c.log.End(time.Now())
	if ending.Code != 0 && c.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		c.last.Message = ending.Message
	}
	if p.doom != nil && p.doom.struck {
		crash := p.doom.rule.Crash
		c.last, ending.Down = termination(p.since, crash.ExitCode), nil
		c.last.Reason, c.last.Message = cmp.Or(crash.Reason, c.last.Reason), crash.Message
	}
	c.passed = c.passed || c.init && c.last.ExitCode == 0
	if time.Since(p.since) > cri.HealthyRun {
		c.endings = 0
	}
	if ending.Down == nil {
		c.endings++
	}
	wait := ptr.Deref(ending.Down, cri.Backoff(c.endings))
	if c.restartAt = time.Now().Add(wait); wait > 0 {
		c.waiting = &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)", wait, c.spec.Name, s.name.name, s.name.namespace, s.pod.UID),
		}
		if !c.finished() && s.stopBy.IsZero() {
			c.record(corev1.EventTypeWarning, "BackOff", "Back-off restarting failed container %s in pod %s_%s(%s)", c.spec.Name, s.name.name, s.name.namespace, string(s.pod.UID))
		}
	}
	if p.running != nil { // a pretended process ends within a sync
		s.volumes.refreshBy(time.Now()) // a real kubelet syncs the whole pod now
		s.kubelet.queue.add(s.name)
	}
}
