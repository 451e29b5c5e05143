package actors

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// sandbox is one pod on its node.
type sandbox struct {
	kubelet *kubeletController
	name    name
	// pod is the stored one.
	pod        *corev1.Pod
	containers []*container
	// podRunner and volumes are nil unless the pod has a program.
	*podRunner
	volumes *podVolumes
	// events is nil until there is one.
	events *podEvents
	// created is when the kubelet learned of the pod, and mounted when it had all volumes.
	created, mounted time.Time
	// stopping is when the pod began to stop, and stopBy the end of its grace period.
	stopping, stopBy time.Time
	address          uint32
	// hadNode says that its node has been an object, and so can be deleted.
	hadNode bool
	// overdue says that its active deadline is why it stops.
	overdue bool
}

func (k *kubeletController) sandboxOf(pod *corev1.Pod) *sandbox {
	n := nameOf(pod)
	if s := k.sandboxes[n]; s != nil {
		return s
	}
	s := &sandbox{kubelet: k, name: n, created: time.Now()}
	if k.programs != nil && hasProgram(pod, k.programs.host.Runtime.Runs) {
		s.podRunner, s.volumes = k.programs, &podVolumes{sandbox: s, byName: map[string]*podVolume{}, tokens: map[string]podToken{}}
	}
	for _, spec := range pod.Spec.InitContainers {
		s.containers = append(s.containers, &container{sandbox: s, init: !isSidecar(spec), sidecar: isSidecar(spec)})
	}
	for range pod.Spec.Containers {
		s.containers = append(s.containers, &container{sandbox: s})
	}
	s.follow(pod)
	k.sandboxes[n] = s
	return s
}

// follow takes each version of the pod, and keeps nothing of the one before.
func (s *sandbox) follow(pod *corev1.Pod) {
	s.pod = pod
	for i, c := range s.containers {
		if first := len(pod.Spec.InitContainers); i < first {
			c.spec = &pod.Spec.InitContainers[i]
		} else {
			c.spec = &pod.Spec.Containers[i-first]
		}
	}
}

// past says whether a time has gone by since a moment, and otherwise has the pod synced when it has.
func (s *sandbox) past(since time.Time, d time.Duration) bool {
	return d != never && s.kubelet.queue.due(s.name, since.Add(d))
}

func (s *sandbox) sync() error {
	k := s.kubelet
	script, err := k.scriptOf(s.pod, 0)
	if err == nil && s.podRunner != nil {
		err = s.unsupported()
	}
	if err != nil {
		k.cluster.Unmodelled(err.Error())
		return nil
	}
	next, node := *s.pod, k.nodeOf(s.pod)
	next.Status.Conditions = slices.Clone(next.Status.Conditions)
	s.hadNode = s.hadNode || node != nil
	switch gone := !kubeletAlive(node) || node == nil && s.hadNode && s.podRunner != nil; {
	case gone || healthOf(node) == noRuntime:
		for _, c := range s.containers {
			if gone && c.process != nil {
				c.process.kill()
			}
		}
		if ready(&next) && !k.scripted[s.name] {
			setPodCondition(&next, corev1.PodReady, false, "", "")
		}
	case k.scripted[s.name]:
		if s.pod.DeletionTimestamp != nil && s.stopping.IsZero() {
			s.adopt()
		}
		if s.pod.DeletionTimestamp != nil && s.mustStop(s.created) && s.stop(script) {
			s.show(&next, true)
		}
	default:
		next.Status.StartTime = cmp.Or(next.Status.StartTime, new(now()))
		if !s.mustStop(next.Status.StartTime.Time) {
			err = s.run(script)
		}
		s.show(&next, s.mustStop(next.Status.StartTime.Time) && s.stop(script))
	}
	defer s.writeEvents()
	if !same(&next.Status, &s.pod.Status) {
		if err := k.update(podKind, &next, "status"); err != nil {
			return err
		}
	}
	return err
}

// run takes the pod as far as it can go now.
func (s *sandbox) run(script script) (err error) {
	k := s.kubelet
	if s.mounted.IsZero() {
		if err := s.mount(); s.mounted.IsZero() {
			return err
		}
	}
	if s.address == 0 {
		wait := script.start
		if wait == never { // it is the pull that fails
			wait = k.delay(delayStart, s.name, 0)
		}
		if !s.past(s.mounted, wait) || healthOf(k.nodeOf(s.pod)) == noNetwork && !s.pod.Spec.HostNetwork {
			return nil
		}
		k.addresses++
		s.address = k.addresses
	}
	if s.volumes != nil {
		err = s.volumes.refreshIfDue()
	}
	for _, c := range s.containers {
		if c.advance(script); !c.main() && !c.passed {
			break
		}
	}
	return err
}

// mount sets mounted, once the pod has all its volumes.
func (s *sandbox) mount() error {
	if s.volumes != nil {
		complete, err := s.volumes.refresh()
		if complete {
			s.mounted = time.Now()
		}
		return err
	}
	if missing, message := s.kubelet.missingInput(s.pod, mountedInputs(&s.pod.Spec)); message != "" {
		s.kubelet.waiting.add(missing, s.name)
	} else {
		s.mounted = s.created // there are no files to write, so the wait counts towards the start
	}
	return nil
}

// mustStop says whether the pod is deleted, is past its deadline or has done its work, and sets stopBy.
func (s *sandbox) mustStop(started time.Time) bool {
	grace := s.pod.Spec.TerminationGracePeriodSeconds
	switch limit := s.pod.Spec.ActiveDeadlineSeconds; {
	case s.pod.DeletionTimestamp != nil:
		grace = cmp.Or(s.pod.DeletionGracePeriodSeconds, grace)
	case !s.stopBy.IsZero():
	case slices.ContainsFunc(s.containers, func(c *container) bool { return c.init && c.finished() && !c.passed }):
	case !slices.ContainsFunc(s.containers, func(c *container) bool { return c.main() && !c.finished() }):
	case limit != nil && s.kubelet.queue.due(s.name, started.Add(seconds(*limit))):
		s.overdue = true
	default:
		return false
	}
	s.stopping = cmp.Or(s.stopping, time.Now())
	if by := time.Now().Add(gracePeriod(grace)); s.stopBy.IsZero() || by.Before(s.stopBy) {
		s.stopBy = by
	}
	return true
}

func gracePeriod(given *int64) time.Duration {
	return seconds(*cmp.Or(given, new(int64(corev1.DefaultTerminationGracePeriodSeconds))))
}

// stop begins every preStop hook at once, and reports whether the pod has stopped. A sidecar
// gets its signal only after the containers that follow it have ended.
func (s *sandbox) stop(script script) bool {
	others := false
	for _, c := range slices.Backward(s.containers) {
		if p := c.process; p != nil {
			p.announce("Stopping container %s")
			p.stop(s.stopBy, "", c.sidecar && others && !s.past(s.stopBy, 0))
			p.pretend(script, false)
			others = others || c.process != nil
		}
	}
	if others || s.podRunner != nil || s.pod.DeletionTimestamp == nil {
		return !others
	}
	// A pretended pod takes its time to go, whether or not anything ran in it.
	return s.past(s.stopping, min(script.stop, s.stopBy.Sub(s.stopping)))
}

// abandon is for a pod that is gone. It is called from Observe, and so only schedules.
func (s *sandbox) abandon() {
	if s.podRunner != nil {
		s.host.After(0, s.release)
	} else {
		s.release()
	}
}

// release ends whatever still runs. It may be called again.
func (s *sandbox) release() {
	for _, c := range s.containers {
		if c.process != nil {
			c.process.over = true
			c.log.End(time.Now())
		}
		if c.hadProgram {
			c.hadProgram = false
			s.host.Runtime.Release(c.id())
		}
	}
}
