package actors

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// podRunner is what the kubelet needs only for the pods that have a program.
type podRunner struct {
	host Host
	// readers holds the pods that have looked for a ConfigMap or a Secret since it last changed.
	readers index[objectID, name]
	// disks has the folder of each PersistentVolume.
	disks map[types.UID]string
}

func newPodRunner(k *kubeletController, host Host) *podRunner {
	r := &podRunner{host: host, readers: index[objectID, name]{}, disks: map[types.UID]string{}}
	k.pods.watch(func(old, pod *corev1.Pod) {
		if old == nil || pod == nil {
			return
		}
		switch s, program := k.sandboxes[nameOf(pod)], hasProgram(pod, host.Runtime.Runs); {
		case program && k.scripted[nameOf(pod)]:
			k.cluster.Unmodelled("a status that is written for the pod " + nameOf(pod).String() + ", which runs a program and gets its status from that; restart the program, or delete the pod")
		case s == nil:
		case s.podRunner == nil:
			if program && !ended(pod) {
				k.cluster.Unmodelled("the pod " + s.name.String() + ", which began with no program and was given the image of one; replace the pod")
			}
		case !maps.Equal(old.Labels, pod.Labels) || !maps.Equal(old.Annotations, pod.Annotations) || old.Generation != pod.Generation:
			s.volumes.refreshBy(time.Now())
		}
	})
	k.nodes.watch(func(old, node *corev1.Node) {
		if old == nil || node == nil {
			k.queue.add(filter(k.podsOnNode[cmp.Or(old, node).Name].sorted(), func(n name) bool { return k.sandboxes[n] != nil && k.sandboxes[n].podRunner != nil })...)
		}
	})
	for _, kind := range []*catalog.Kind{configMapKind, secretKind} {
		k.on(kind, func(change apiserver.Change) {
			for _, n := range r.readers.take(idOf(kind, nameOf(changed(change)))) {
				if s := k.sandboxes[n]; s != nil && s.podRunner != nil {
					s.volumes.refreshBy(time.Now().Add(k.delay(delayRefresh, n, s.volumes.writes)))
					k.queue.add(n)
				}
			}
		})
	}
	return r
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
