package actors

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// cronJobController starts each CronJob's Jobs on schedule, and trims their history.
type cronJobController struct {
	*actor
	queue *queue[name]
}

func startCronJobs(a *actor) {
	t, all := &cronJobController{actor: a}, newStore[batchv1.CronJob](a.informers, cronJobKind)
	t.queue = newQueue(a, present(all, t.sync))
	followOwners(t.queue, all, a.jobs, func(*batchv1.CronJob) *metav1.LabelSelector { return nil })
}

func unfinished(job *batchv1.Job) bool { return finish(job) == nil }

func (t *cronJobController) sync(c *batchv1.CronJob) error {
	if c.DeletionTimestamp != nil {
		return nil
	}
	next := c.DeepCopy()
	err := t.startDue(next)
	next.Status.Active = nil
	var succeeded, failed []*batchv1.Job
	for _, job := range t.jobs.controlledBy(c) {
		switch end := finish(job); {
		case end == nil:
			next.Status.Active = append(next.Status.Active, corev1.ObjectReference{
				APIVersion: jobKind.GroupVersion().String(), Kind: jobKind.Kind, Namespace: job.Namespace, Name: job.Name, UID: job.UID,
				ResourceVersion: listedVersion(c, job),
			})
		case end.Type == batchv1.JobFailed:
			failed = append(failed, job)
		default:
			succeeded = append(succeeded, job)
			if last := next.Status.LastSuccessfulTime; last == nil || last.Before(job.Status.CompletionTime) {
				next.Status.LastSuccessfulTime = job.Status.CompletionTime
			}
		}
	}
	if !same(next.Status, c.Status) {
		err = errors.Join(err, t.update(cronJobKind, next, "status"))
	}
	return errors.Join(err, t.keepNewest(succeeded, *c.Spec.SuccessfulJobsHistoryLimit), t.keepNewest(failed, *c.Spec.FailedJobsHistoryLimit))
}

// listedVersion is the version of a Job when it was first listed as active.
func listedVersion(c *batchv1.CronJob, job *batchv1.Job) string {
	if i := slices.IndexFunc(c.Status.Active, func(ref corev1.ObjectReference) bool { return ref.UID == job.UID }); i >= 0 {
		return c.Status.Active[i].ResourceVersion
	}
	return job.ResourceVersion
}

// startDue starts a Job for the latest time that was missed, if it may, and notes that in c.
func (t *cronJobController) startDue(c *batchv1.CronJob) error {
	if *c.Spec.Suspend {
		return nil
	}
	schedule, err := cron.ParseStandard("TZ=" + *cmp.Or(c.Spec.TimeZone, new("UTC")) + " " + c.Spec.Schedule)
	if err != nil {
		return err
	}
	var missed time.Time
	// A schedule that never comes, such as 30 February, has the zero time as its next.
	for at := schedule.Next(cmp.Or(c.Status.LastScheduleTime, &c.CreationTimestamp).Time); !at.IsZero() && t.queue.due(nameOf(c), at); at = schedule.Next(at) {
		missed = at
	}
	running := filter(t.jobs.controlledBy(c), unfinished)
	switch deadline := c.Spec.StartingDeadlineSeconds; {
	case missed.IsZero(), deadline != nil && time.Since(missed) > seconds(*deadline):
		return nil
	case c.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(running) > 0:
		return nil
	case c.Spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent:
		if err := t.keepNewest(running, 0); err != nil {
			return err
		}
	}
	template := c.Spec.JobTemplate
	err = t.create(jobKind, &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: c.Namespace, Name: fmt.Sprintf("%s-%d", c.Name, missed.Unix()/60), Labels: template.Labels, OwnerReferences: controlledBy(cronJobKind, c),
		Annotations: merged(template.Annotations, map[string]string{batchv1.CronJobScheduledTimestampAnnotation: missed.UTC().Format(time.RFC3339)}),
	}})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	c.Status.LastScheduleTime = &metav1.Time{Time: missed}
	return nil
}

func (t *cronJobController) keepNewest(jobs []*batchv1.Job, keep int32) error {
	slices.SortStableFunc(jobs, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var errs []error
	for _, job := range jobs[:max(0, len(jobs)-int(keep))] {
		if job.DeletionTimestamp == nil {
			errs = append(errs, t.remove(jobKind, job))
		}
	}
	return errors.Join(errs...)
}
