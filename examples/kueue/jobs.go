package main

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/workload"
)

// runTimeAnnotation says how long a Workload's job runs once it is admitted.
const runTimeAnnotation = "ctrlsim.dev/run"

// jobs plays the jobs behind the Workloads. It is a controller and not a
// reaction, because an eviction must call off the finish that was due.
type jobs struct {
	cache  client.Reader
	writer client.Client
	// started is kept here because a condition's time has only whole seconds.
	// After a restart, running jobs begin again.
	started map[types.UID]time.Time
}

func setUpJobs(mgr ctrl.Manager) error {
	// The jobs' writes must not spend Kueue's rate limit.
	config := rest.CopyConfig(mgr.GetConfig())
	config.QPS = -1
	writer, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("jobs").
		For(&kueue.Workload{}).
		WithEventFilter(predicate.NewPredicateFuncs(func(obj client.Object) bool { return holdsQuota(obj.(*kueue.Workload)) })).
		WithOptions(controller.Options{MaxConcurrentReconciles: 1}). // started has no lock
		Complete(&jobs{cache: mgr.GetClient(), writer: writer, started: map[types.UID]time.Time{}})
}

func holdsQuota(wl *kueue.Workload) bool { return workload.IsAdmitted(wl) && !workload.IsFinished(wl) }

// Reconcile gives back the quota of an evicted job, and finishes one whose time is up.
func (j *jobs) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var wl kueue.Workload
	if err := j.cache.Get(ctx, req.NamespacedName, &wl); err != nil || !holdsQuota(&wl) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if workload.IsEvicted(&wl) {
		delete(j.started, wl.UID)
		return written(workload.PatchAdmissionStatus(ctx, j.writer, &wl, clock.RealClock{}, func(wl *kueue.Workload) (bool, error) {
			return workload.UnsetQuotaReservationWithCondition(wl, "Pending", "The job has stopped", time.Now()), nil
		}))
	}
	runTime, err := time.ParseDuration(wl.Annotations[runTimeAnnotation])
	if err != nil {
		return ctrl.Result{}, reconcile.TerminalError(fmt.Errorf("annotation %s: %w", runTimeAnnotation, err))
	}
	if _, running := j.started[wl.UID]; !running {
		j.started[wl.UID] = time.Now()
	}
	if left := runTime - time.Since(j.started[wl.UID]); left > 0 {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	return written(workload.Finish(ctx, j.writer, &wl, kueue.WorkloadFinishedReasonSucceeded, "The job has ended", clock.RealClock{}))
}

// written drops a conflict, since the change that caused it brings another reconcile.
func written(err error) (ctrl.Result, error) {
	if apierrors.IsConflict(err) {
		err = nil
	}
	return ctrl.Result{}, err
}
