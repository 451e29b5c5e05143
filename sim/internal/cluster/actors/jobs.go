package actors

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A failed pod is replaced as the real controller does it.
const (
	firstJobRetry = 10 * time.Second
	lastJobRetry  = 10 * time.Minute
)

// jobController runs each Job's pods until it completes or fails, and deletes it after its TTL.
type jobController struct {
	*actor
	queue *queue[name]
	// outcomes counts pods as they end, because they may be deleted at any time after.
	outcomes map[types.UID]*outcome
}

func startJobs(a *actor) {
	r := &jobController{actor: a, outcomes: map[types.UID]*outcome{}}
	r.queue = newQueue(a, present(a.jobs, r.sync))
	followOwners(r.queue, a.jobs, a.pods, func(*batchv1.Job) *metav1.LabelSelector { return nil })
	untracking := newQueue(a, present(a.pods, r.untrack))
	a.jobs.watch(func(old, job *batchv1.Job) {
		if old != nil && (job == nil || job.DeletionTimestamp != nil || finish(job) != nil) {
			for _, pod := range filter(a.pods.controlledBy(old), tracked) {
				untracking.add(nameOf(pod))
			}
		}
		if job == nil {
			delete(r.outcomes, old.UID)
		} else if old == nil {
			r.outcomes[job.UID] = &outcome{live: set[name]{}, counted: map[types.UID]bool{}, indexes: map[int]bool{}}
		}
	})
	a.pods.watch(func(old, pod *corev1.Pod) {
		if job := r.jobOf(old); job != nil {
			delete(r.outcomes[job.UID].live, nameOf(old))
			if pod == nil {
				r.outcomes[job.UID].observe(job, old, true)
			}
		}
		if job := r.jobOf(pod); job != nil {
			r.outcomes[job.UID].observe(job, pod, false)
		}
		if tracked(pod) && r.settled(pod) {
			untracking.add(nameOf(pod))
		}
	})
}

// jobOf returns the Job that controls a pod, or nil.
func (r *jobController) jobOf(pod *corev1.Pod) *batchv1.Job {
	if pod == nil {
		return nil
	}
	owner, _ := controllerOf(pod, jobKind)
	if job := r.jobs.objects[owner]; job != nil && metav1.IsControlledBy(pod, job) {
		return job
	}
	return nil
}

// finish returns the condition that ended a Job, or nil.
func finish(job *batchv1.Job) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func suspension(c batchv1.JobCondition) bool {
	return c.Type == batchv1.JobSuspended && c.Status == corev1.ConditionTrue
}

func (r *jobController) sync(job *batchv1.Job) error {
	spec, o := &job.Spec, r.outcomes[job.UID]
	switch end := finish(job); {
	case job.DeletionTimestamp != nil:
		return nil
	case end != nil:
		return r.expire(job, end)
	case spec.ManagedBy != nil && *spec.ManagedBy != batchv1.JobControllerName:
		return nil
	case spec.SuccessPolicy != nil:
		r.refuse("the successPolicy of the Job %s", nameOf(job))
		return nil
	case o.failed > 0 && (spec.PodFailurePolicy != nil || spec.BackoffLimitPerIndex != nil):
		r.refuse("a failed pod under the podFailurePolicy or backoffLimitPerIndex of the Job %s", nameOf(job))
		return nil
	}
	o.resume(job)
	next := job.DeepCopy()
	if *spec.Suspend {
		setJobCondition(next, batchv1.JobSuspended, true, "JobSuspended", "Job suspended")
	} else if next.Status.StartTime == nil || slices.ContainsFunc(job.Status.Conditions, suspension) {
		next.Status.StartTime = new(now())
		setJobCondition(next, batchv1.JobSuspended, false, "JobResumed", "Job resumed")
	}
	err := r.advance(next, o)
	o.report(next, r.pods.named(o.live))
	if same(next.Status, job.Status) {
		return err
	}
	return errors.Join(err, r.update(jobKind, next, "status"))
}

// advance ends the Job, or brings its pods to their number.
func (r *jobController) advance(job *batchv1.Job, o *outcome) error {
	spec := &job.Spec
	live := r.pods.named(o.live)
	running := filter(live, active)
	if reason, message := r.failure(job, o, running); reason != "" {
		setJobCondition(job, batchv1.JobFailureTarget, true, reason, message)
		if len(live) == 0 {
			setJobCondition(job, batchv1.JobFailed, true, reason, message)
		}
		return removePods(r.queue, job, running)
	}
	want := *spec.Parallelism
	done := spec.Completions == nil && o.succeeded > 0 && len(running) == 0
	switch {
	case spec.Completions != nil:
		want, done = min(want, *spec.Completions-o.succeeded), o.succeeded >= *spec.Completions
	case o.succeeded > 0:
		want = int32(len(running)) // one success ends a work queue, and the others finish their work
	}
	if done && len(live) == 0 {
		const message = "Reached expected number of succeeded pods"
		setJobCondition(job, batchv1.JobSuccessCriteriaMet, true, batchv1.JobReasonCompletionsReached, message)
		setJobCondition(job, batchv1.JobComplete, true, batchv1.JobReasonCompletionsReached, message)
		job.Status.CompletionTime = new(now())
		return nil
	}
	if want < 0 || *spec.Suspend {
		want = 0
	}
	if surplus := len(running) - int(want); surplus > 0 {
		leastUsefulFirst(running)
		for _, pod := range running[:surplus] {
			o.counted[pod.UID] = true // no failure of the pod's own
		}
		return removePods(r.queue, job, running[:surplus])
	}
	if r.tooMany(job, want) || o.streak > 0 && !r.queue.due(nameOf(job), o.lastFailure.Add(backoff(firstJobRetry, lastJobRetry, o.streak))) {
		return nil
	}
	if *spec.PodReplacementPolicy == batchv1.Failed {
		running = live
	}
	return r.createPods(job, o, running, int(want))
}

// failure says why a Job has failed, if it has.
func (r *jobController) failure(job *batchv1.Job, o *outcome, running []*corev1.Pod) (reason, message string) {
	if i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailureTarget }); i >= 0 {
		return job.Status.Conditions[i].Reason, job.Status.Conditions[i].Message
	}
	spec, restarts := &job.Spec, int32(0)
	for _, pod := range running {
		for _, c := range pod.Status.ContainerStatuses {
			restarts += c.RestartCount
		}
	}
	switch {
	case o.failed > *spec.BackoffLimit, restarts >= max(1, *spec.BackoffLimit):
		return batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit"
	case spec.ActiveDeadlineSeconds != nil && !*spec.Suspend && r.queue.due(nameOf(job), job.Status.StartTime.Add(seconds(*spec.ActiveDeadlineSeconds))):
		return batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline"
	}
	return "", ""
}

func (r *jobController) createPods(job *batchv1.Job, o *outcome, existing []*corev1.Pod, want int) error {
	busy := map[int]bool{}
	for _, pod := range existing {
		busy[completionIndex(pod)] = true
	}
	index := 0
	return r.queue.batch(nameOf(job), max(0, want-len(existing)), func(int) error {
		pod := newPod(jobKind, job, &job.Spec.Template)
		if !tracked(pod) {
			pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
		}
		if *job.Spec.CompletionMode == batchv1.IndexedCompletion {
			for busy[index] || o.indexes[index] {
				index++
			}
			busy[index] = true
			giveIndex(pod, job, index)
		}
		return r.create(podKind, pod)
	})
}

func giveIndex(pod *corev1.Pod, job *batchv1.Job, index int) {
	const variable, key = "JOB_COMPLETION_INDEX", batchv1.JobCompletionIndexAnnotation
	pod.GenerateName, pod.Spec.Hostname = fmt.Sprintf("%s-%d-", job.Name, index), fmt.Sprintf("%s-%d", job.Name, index)
	pod.Labels[key], pod.Annotations[key] = strconv.Itoa(index), strconv.Itoa(index)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			if !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == variable }) {
				containers[i].Env = append(c.Env, corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + key + "']"}}})
			}
		}
	}
}

func tracked(pod *corev1.Pod) bool {
	return pod != nil && slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// settled says whether a pod's Job, if it still has one, has no more need of it.
func (r *jobController) settled(pod *corev1.Pod) bool {
	job := r.jobOf(pod)
	return job == nil || job.DeletionTimestamp != nil || finish(job) != nil || r.outcomes[job.UID].counted[pod.UID]
}

func (r *jobController) untrack(pod *corev1.Pod) error {
	if !r.settled(pod) {
		return nil
	}
	return r.dropFinalizer(podKind, pod, batchv1.JobTrackingFinalizer)
}

func (r *jobController) expire(job *batchv1.Job, end *batchv1.JobCondition) error {
	ttl := job.Spec.TTLSecondsAfterFinished
	if ttl == nil || !r.queue.due(nameOf(job), end.LastTransitionTime.Add(seconds(*ttl))) {
		return nil
	}
	return r.removeWith(jobKind, job, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}

// setJobCondition adds a condition only if it holds.
func setJobCondition(job *batchv1.Job, which batchv1.JobConditionType, holds bool, reason, message string) {
	next := batchv1.JobCondition{Type: which, Status: conditionStatus(holds), Reason: reason, Message: message, LastProbeTime: now(), LastTransitionTime: now()}
	switch i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == which }); {
	case i < 0 && holds:
		job.Status.Conditions = append(job.Status.Conditions, next)
	case i >= 0 && job.Status.Conditions[i].Status != next.Status:
		job.Status.Conditions[i] = next
	}
}
