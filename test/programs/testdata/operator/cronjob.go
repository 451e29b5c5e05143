package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/reference"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var cronJobs = flag.Bool("cronjobs", false, "make Jobs on the schedules of CronJobs, in place of Secrets")

const (
	byOwner     = "owner"
	scheduledAt = "batch.example.com/scheduled-at"
)

// addScheduler adds a controller that makes the calls of the one in kubebuilder's tutorial.
// Each reconcile lists the Jobs by an index and writes the status, changed or not.
func addScheduler(mgr ctrl.Manager) error {
	mgr.GetScheme().AddKnownTypes(cronVersion, &CronJob{}, &CronJobList{})
	metav1.AddToGroupVersion(mgr.GetScheme(), cronVersion)
	err := mgr.GetFieldIndexer().IndexField(context.Background(), &batchv1.Job{}, byOwner, func(job client.Object) []string {
		if owner := metav1.GetControllerOf(job); owner != nil {
			return []string{owner.Name}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).For(&CronJob{}).Owns(&batchv1.Job{}).Complete(reconcile.AsReconciler(mgr.GetClient(), scheduler{mgr.GetClient()}))
}

type scheduler struct{ client.Client }

func (s scheduler) Reconcile(ctx context.Context, c *CronJob) (ctrl.Result, error) {
	finished, err := s.updateStatus(ctx, c)
	if err != nil {
		return ctrl.Result{}, err
	}
	for _, job := range finished[:max(0, len(finished)-c.Spec.Kept)] {
		if err := s.Delete(ctx, &job, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
	}
	schedule, err := cron.ParseStandard(c.Spec.Schedule)
	if err != nil {
		return ctrl.Result{}, reconcile.TerminalError(err)
	}
	since, now := c.CreationTimestamp.Time, time.Now()
	if last := c.Status.LastScheduleTime; last != nil {
		since = last.Time
	}
	var due time.Time
	for next := schedule.Next(since); !next.After(now); next = schedule.Next(next) {
		due = next
	}
	if !due.IsZero() {
		if err := s.start(ctx, c, due); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{RequeueAfter: schedule.Next(now).Sub(now)}, nil
}

// updateStatus returns the Jobs that have finished, oldest first.
func (s scheduler) updateStatus(ctx context.Context, c *CronJob) (finished []batchv1.Job, err error) {
	var jobs batchv1.JobList
	if err := s.List(ctx, &jobs, client.InNamespace(c.Namespace), client.MatchingFields{byOwner: c.Name}); err != nil {
		return nil, err
	}
	slices.SortFunc(jobs.Items, func(a, b batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	c.Status.Active = nil
	for _, job := range jobs.Items {
		at, err := time.Parse(time.RFC3339, job.Annotations[scheduledAt])
		if err != nil {
			return nil, err
		}
		c.Status.LastScheduleTime = &metav1.Time{Time: at}
		if slices.ContainsFunc(job.Status.Conditions, isEnd) {
			finished = append(finished, job)
			continue
		}
		active, err := reference.GetReference(s.Scheme(), &job)
		if err != nil {
			return nil, err
		}
		c.Status.Active = append(c.Status.Active, *active)
	}
	return finished, s.Status().Update(ctx, c)
}

func isEnd(c batchv1.JobCondition) bool {
	return c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed
}

func (s scheduler) start(ctx context.Context, c *CronJob, due time.Time) error {
	job := &batchv1.Job{Spec: *c.Spec.JobTemplate.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: c.Namespace, Name: fmt.Sprint(c.Name, "-", due.Unix()), Annotations: map[string]string{scheduledAt: due.Format(time.RFC3339)},
	}}
	if err := ctrl.SetControllerReference(c, job, s.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(s.Create(ctx, job))
}
