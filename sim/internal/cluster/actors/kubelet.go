package actors

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// A container that has ended is restarted as the real kubelet does it: at once, and then after waits that double.
const (
	firstRestart = 10 * time.Second
	lastRestart  = 5 * time.Minute
	// healthyRun is how long a container must run for its back-off to be forgotten.
	healthyRun = 2 * lastRestart
)

// exitTerminated is the exit code of a process that SIGTERM has ended.
const exitTerminated = 143

// kubeletController plays the kubelet of every node. The containers of a pod without a program act as one.
type kubeletController struct {
	*actor
	queue *queue[name]
	lives map[name]*podWorker
	// waiting holds the pods that lack a ConfigMap or a Secret.
	waiting   index[objectID, name]
	addresses uint32
	// programs is nil unless the scenario has some. It takes the pods that run one.
	programs *podRunner
}

// podWorker is how far one pod has come.
type podWorker struct {
	// since is when the containers began to wait, or to run if running.
	since    time.Time
	running  bool
	restarts int32
	// crashes counts their ends since they last had a healthy run.
	crashes int
	// last is how they ended before, if they have.
	last *corev1.ContainerStateTerminated
	// stopping is when the kubelet learned of the pod's deletion.
	stopping time.Time
}

func startKubelet(a *actor) {
	startOmissions(a)
	k := &kubeletController{actor: a, lives: map[name]*podWorker{}, waiting: index[objectID, name]{}}
	a.kubelet = k
	k.queue = newQueue(a, present(a.pods, k.sync))
	a.pods.watch(func(old, pod *corev1.Pod) {
		if pod == nil {
			delete(k.lives, nameOf(old))
		} else if pod.Spec.NodeName != "" && (a.writing != idOf(podKind, nameOf(pod)) || old == nil || old.Spec.NodeName == "" || pod.DeletionTimestamp != nil) {
			k.queue.add(nameOf(pod))
		}
	})
	a.nodes.watch(func(old, node *corev1.Node) {
		if node != nil && (old == nil || down(old) != down(node)) {
			k.queue.add(a.podsOnNode[node.Name].sorted()...)
		}
	})
	for _, kind := range []*catalog.Kind{configMapKind, secretKind} {
		a.on(kind, func(change apiserver.Change) {
			if len(k.waiting) > 0 {
				k.queue.add(k.waiting.take(idOf(kind, nameOf(changed(change))))...)
			}
		})
	}
}

func (k *kubeletController) sync(pod *corev1.Pod) error {
	n := nameOf(pod)
	if pod.Spec.NodeName == "" || pod.Status.StartTime == nil && k.astray(pod) {
		return nil
	}
	if k.programs != nil {
		if s := k.programs.take(pod); s != nil {
			return s.sync()
		}
	}
	if k.lives[n] == nil {
		k.lives[n] = &podWorker{since: time.Now()}
	}
	s, err := k.scriptOf(pod, k.lives[n].restarts)
	if err != nil {
		k.cluster.Unmodelled(err.Error())
		return nil
	}
	next, stopped := pod.DeepCopy(), false
	switch {
	case down(k.nodeOf(pod)):
		if ready(pod) && !k.scripted[n] {
			setPodCondition(next, corev1.PodReady, false, "", "")
		}
	case pod.DeletionTimestamp != nil:
		stopped = k.stop(next, k.lives[n], s)
	case !ended(pod) && !k.scripted[n]:
		k.run(next, k.lives[n], s)
	}
	if !same(next.Status, pod.Status) {
		if err := k.update(podKind, next, "status"); err != nil {
			return err
		}
	}
	if !stopped || shutDown(pod) {
		return nil
	}
	return k.removeWith(podKind, pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}

// stop says whether a deleted pod has ended, and writes that into its status.
func (k *kubeletController) stop(pod *corev1.Pod, l *podWorker, s script) bool {
	if ended(pod) {
		return true
	}
	if l.stopping.IsZero() {
		l.stopping = time.Now()
	}
	grace := seconds(*pod.DeletionGracePeriodSeconds)
	if !k.queue.due(nameOf(pod), l.stopping.Add(min(s.stop, grace))) {
		return false
	}
	switch {
	case s.stop > grace:
		showEnded(pod, l, exitKilled)
	case pod.Spec.RestartPolicy == corev1.RestartPolicyAlways && pod.Status.Phase == corev1.PodRunning:
		showEnded(pod, l, 0) // a server that is asked to stop has done its job; a task has not
	default:
		showEnded(pod, l, exitTerminated)
	}
	return true
}

// run takes a pod one step on, and writes where it stands into its status.
func (k *kubeletController) run(pod *corev1.Pod, l *podWorker, s script) {
	n := nameOf(pod)
	after := func(d time.Duration) bool { return d != never && k.queue.due(n, l.since.Add(d)) }
	if pod.Status.StartTime == nil {
		pod.Status.StartTime = new(now())
	}
	if limit := pod.Spec.ActiveDeadlineSeconds; limit != nil && k.queue.due(n, pod.Status.StartTime.Add(seconds(*limit))) {
		showEnded(pod, l, exitTerminated)
		showOverdue(pod)
		return
	}
	if l.running && imageChanged(pod) {
		l.last, l.since, l.restarts = termination(l.since, 0), time.Now(), l.restarts+1
	}
	if l.running && after(s.run) {
		if policy := pod.Spec.RestartPolicy; policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && s.exitCode == 0 {
			showEnded(pod, l, s.exitCode)
			return
		}
		if l.crashes++; time.Since(l.since) > healthyRun {
			l.crashes = 1
		}
		l.last, l.since, l.running = termination(l.since, s.exitCode), time.Now(), false
	}
	switch {
	case l.running:
	case l.last != nil:
		if l.crashes > 1 && !after(backoff(firstRestart, lastRestart, l.crashes-1)) {
			showWaiting(pod, l, "CrashLoopBackOff", "")
			return
		}
		l.since, l.running, l.restarts = time.Now(), true, l.restarts+1
	default:
		// Volumes come before the pull, and variables after it.
		if missing, message := k.missingInput(pod, mountedInputs(&pod.Spec)); message != "" {
			k.waiting.add(missing, n)
			showWaiting(pod, l, "ContainerCreating", "")
			return
		}
		if s.start == never {
			showWaiting(pod, l, k.failPull(n, l.since), "")
			return
		}
		if missing, message := k.missingInput(pod, variableInputs(&pod.Spec)); message != "" {
			k.waiting.add(missing, n)
			showWaiting(pod, l, "CreateContainerConfigError", message)
			return
		}
		if !after(s.start) {
			showWaiting(pod, l, "ContainerCreating", "")
			return
		}
		k.addresses++
		l.since, l.running = time.Now(), true
		showAddress(pod, k.addresses)
	}
	if after(s.run) {
		k.queue.add(n) // containers that end at once are still seen to run
	}
	showRunning(pod, l, after(s.ready))
}

// failPull returns why a pod waits whose image cannot be pulled. Only the first try is shown.
func (k *kubeletController) failPull(n name, since time.Time) (reason string) {
	failure := since.Add(k.delay(delayStart, n, 0))
	switch {
	case !k.queue.due(n, failure):
		return "ContainerCreating"
	case !k.queue.due(n, failure.Add(firstRestart)):
		return "ErrImagePull"
	}
	return "ImagePullBackOff"
}

func imageChanged(pod *corev1.Pod) bool {
	for i, status := range pod.Status.ContainerStatuses {
		if status.Image != pod.Spec.Containers[i].Image {
			return true
		}
	}
	return false
}
