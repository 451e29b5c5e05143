package actors

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// podRunner is the part of the kubelet that has the pods with a program. Their containers each have a life of their own.
type podRunner struct {
	kubelet   *kubeletController
	host      Host
	sandboxes map[name]*sandbox
	// readers holds the pods that have looked for a ConfigMap or a Secret since it last changed.
	readers index[objectID, name]
	// disks has the folder of each PersistentVolume.
	disks map[types.UID]string
}

// sandbox is one pod on its node.
type sandbox struct {
	// pulling is why the first container waits, if its image cannot be pulled.
	pulling string
	*podRunner
	name name
	// pod is as the latest sync found it.
	pod        *corev1.Pod
	containers []*container
	volumes    podVolumes
	// created is when the kubelet learned of the pod, and mounted when it had all volumes.
	created, mounted time.Time
	address          uint32
	// hadNode says that its node has been an object, and so can be deleted.
	hadNode bool
	// stopBy is the end of the grace period, once the pod is to stop, and overdue says that its active deadline is why.
	stopBy  time.Time
	overdue bool
}

func newPodRunner(k *kubeletController, host Host) *podRunner {
	r := &podRunner{kubelet: k, host: host, sandboxes: map[name]*sandbox{}, readers: index[objectID, name]{}, disks: map[types.UID]string{}}
	k.pods.watch(func(old, pod *corev1.Pod) {
		if old == nil {
			return
		}
		switch s := r.sandboxes[nameOf(old)]; {
		case pod != nil && k.scripted[nameOf(pod)] && hasProgram(pod, host.Runtime.Runs):
			k.cluster.Unmodelled("a status that is written for the pod " + nameOf(pod).String() + ", which runs a program and gets its status from that; restart the program, or delete the pod")
		case s == nil:
		case pod == nil:
			delete(r.sandboxes, s.name)
			host.After(0, s.release)
		case !maps.Equal(old.Labels, pod.Labels) || !maps.Equal(old.Annotations, pod.Annotations) || old.Generation != pod.Generation:
			s.volumes.refreshBy(time.Now())
		}
	})
	k.nodes.watch(func(old, node *corev1.Node) {
		if old == nil || node == nil {
			k.queue.add(filter(k.podsOnNode[cmp.Or(old, node).Name].sorted(), func(n name) bool { return r.sandboxes[n] != nil })...)
		}
	})
	for _, kind := range []*catalog.Kind{configMapKind, secretKind} {
		k.on(kind, func(change apiserver.Change) {
			for _, n := range r.readers.take(idOf(kind, nameOf(changed(change)))) {
				if s := r.sandboxes[n]; s != nil {
					s.volumes.refreshBy(time.Now().Add(k.delay(delayRefresh, n, s.volumes.writes)))
					k.queue.add(n)
				}
			}
		})
	}
	return r
}

// take returns the sandbox of a pod that has a program and has not ended, or nil.
func (r *podRunner) take(pod *corev1.Pod) *sandbox {
	n := nameOf(pod)
	s := r.sandboxes[n]
	switch {
	case s != nil && ended(pod):
		delete(r.sandboxes, n)
		s.release()
		return nil
	case s != nil:
		s.pod = pod
		return s
	case ended(pod) || !hasProgram(pod, r.host.Runtime.Runs):
		return nil
	case r.kubelet.lives[n] != nil:
		r.kubelet.cluster.Unmodelled("the pod " + n.String() + ", which began with no program and was given the image of one; replace the pod")
		return nil
	}
	s = &sandbox{podRunner: r, name: n, pod: pod, created: time.Now()}
	s.volumes = podVolumes{sandbox: s, byName: map[string]*podVolume{}, tokens: map[string]podToken{}}
	for i, spec := range containersOf(pod) {
		c := &container{sandbox: s, spec: spec}
		if i < len(pod.Spec.InitContainers) {
			c.sidecar = spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
			c.init = !c.sidecar
		}
		s.containers = append(s.containers, c)
	}
	r.sandboxes[n] = s
	return s
}

func (s *sandbox) sync() error {
	k := s.kubelet
	for i, spec := range containersOf(s.pod) {
		s.containers[i].spec = spec
	}
	script, err := k.scriptOf(s.pod, 0)
	if err == nil {
		err = s.unsupported()
	}
	if err != nil {
		k.cluster.Unmodelled(err.Error())
		return nil
	}
	next, node := s.pod.DeepCopy(), k.nodeOf(s.pod)
	if s.hadNode = s.hadNode || node != nil; down(node) || node == nil && s.hadNode {
		for _, c := range s.containers {
			c.process.kill()
		}
		if ready(next) {
			setPodCondition(next, corev1.PodReady, false, "", "")
		}
	} else {
		if next.Status.StartTime == nil {
			next.Status.StartTime = new(now())
		}
		if s.mustStop(next.Status.StartTime.Time) {
			s.stop()
		} else {
			err = s.run(script)
		}
		s.show(next)
	}
	if !same(next.Status, s.pod.Status) {
		if err := k.update(podKind, next, "status"); err != nil {
			return err
		}
	}
	if ended(next) {
		k.queue.add(s.name)
	}
	return err
}

// run takes the pod as far as it can go now.
func (s *sandbox) run(script script) error {
	k := s.kubelet
	if s.mounted.IsZero() {
		if complete, err := s.volumes.refresh(); !complete {
			return err
		}
		s.mounted = time.Now()
	}
	if s.address == 0 {
		if script.start == never {
			s.pulling = k.failPull(s.name, s.mounted)
			return nil
		}
		if s.pulling = ""; !k.queue.due(s.name, s.mounted.Add(script.start)) {
			return nil
		}
		k.addresses++
		s.address = k.addresses
	}
	err := s.volumes.refreshIfDue()
	for _, c := range s.containers {
		if c.advance(); !c.main() && !c.passed {
			break
		}
	}
	return err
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
	if by := time.Now().Add(gracePeriod(grace)); s.stopBy.IsZero() || by.Before(s.stopBy) {
		s.stopBy = by
	}
	return true
}

func gracePeriod(given *int64) time.Duration {
	return seconds(*cmp.Or(given, new(int64(corev1.DefaultTerminationGracePeriodSeconds))))
}

// stop begins every preStop hook at once. A sidecar gets its signal only after the containers that follow it have ended.
func (s *sandbox) stop() {
	late, others := s.kubelet.queue.due(s.name, s.stopBy), false
	for _, c := range slices.Backward(s.containers) {
		if c.process != nil {
			c.process.stop(s.stopBy, "", c.sidecar && others && !late)
			others = true
		}
	}
}

func (s *sandbox) release() {
	for _, c := range s.containers {
		if c.process != nil {
			c.process.over = true
		}
		if c.hadProgram {
			s.host.Runtime.Release(c.id())
		}
	}
}

// read returns the data of a ConfigMap or a Secret, and has the pod told of its next change.
func (s *sandbox) read(kind *catalog.Kind, object string, binary bool) (data map[string][]byte, found bool) {
	n := name{s.name.namespace, object}
	s.readers.add(idOf(kind, n), s.name)
	if kind == secretKind {
		if secret := fetch[corev1.Secret](s.kubelet.informers, kind, n); secret != nil {
			return secret.Data, true
		}
		return nil, false
	}
	configMap := fetch[corev1.ConfigMap](s.kubelet.informers, kind, n)
	if configMap == nil {
		if object == rootCA {
			data = map[string][]byte{corev1.ServiceAccountRootCAKey: s.host.RootCA}
		}
		return data, data != nil
	}
	data = map[string][]byte{}
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	if binary {
		maps.Copy(data, configMap.BinaryData)
	}
	return data, true
}

func (c *container) id() cri.ID {
	return cri.ID{Namespace: c.sandbox.name.namespace, Pod: c.sandbox.name.name, Name: c.spec.Name}
}
