package actors

import (
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// Host is what the kubelet needs to run programs.
type Host struct {
	Runtime cri.Runtime
	// RootCA is the certificate in every pod's ca.crt.
	RootCA []byte
	// Address is the kubelet's, on a node that states none.
	Address netip.Addr
	// After schedules a task that, unlike the actors' own, does not wait for a webhook that another actor has called.
	After func(d time.Duration, task func())
	// Probe checks a port, and calls done in a later task.
	Probe func(to netip.AddrPort, how corev1.ProbeHandler, timeout time.Duration, done func(error))
}

// RunPrograms has the kubelet run the containers that are programs. It must come before the first Observe.
func (a *Actors) RunPrograms(host Host, key chance.Key) *Services {
	if a.kubelet != nil {
		a.kubelet.programs = newPodRunner(a.kubelet, host)
	} else {
		a.pods.watch(func(_, pod *corev1.Pod) {
			if pod != nil && hasProgram(pod, host.Runtime.Runs) {
				a.cluster.Unmodelled("a program in the pod " + nameOf(pod).String() + " with no kubelet to start it; take out `cluster.actors.kubelet: false`")
			}
		})
	}
	startDelegation(&actor{informers: a.informers, name: "kube-apiserver", key: key}, host.RootCA)
	return newServices(a, key, host.Runtime.Runs)
}
