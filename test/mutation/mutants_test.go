//go:build slow

package mutation

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// mutant is one way to break one system, with a check that must catch it. The
// check is named so that a mutant which breaks in some other way does not count.
type mutant struct {
	system, name    string
	scenario, check string
	mutate          mutation
}

func (m mutant) String() string { return m.system + "/" + m.name }

var mutants = []mutant{
	{"accounts", "never-writes", "burst-creation", "converged", withManager(neverWriting)},
	{"accounts", "drops-its-finalizer", "pool-deleted", "each-named-once", editing(dropFinalizers)},
	{"accounts", "skips-a-requeue", "burst-creation", "converged", reconciling(skipRequeue, "account")},
	{"accounts", "audits-only-once", "account-closed", "noticed-in-a-poll", reconciling(skipRequeue, "account-audit")},
	{"accounts", "ignores-claims", "account-crash", "converged", reconciling(doNothing, "accountclaim")},

	{"reservations", "never-writes", "host-overload", "converged", withManager(neverWriting)},
	{"reservations", "skips-a-requeue", "host-overload", "converged", reconciling(skipRequeue, "host-overload")},
	{"reservations", "never-gives-up-a-host", "host-absent", "converged", reconciling(skipRequeue, "reservation-placement")},
	{"reservations", "panics-after-its-work", "host-blip", "panic", reconciling(panicAfterwards, "reservation-placement")},

	{"validation", "never-writes", "validation-outage", "converged", withManager(neverWriting)},
	{"validation", "skips-a-requeue", "provider-registering", "converged", reconciling(skipRequeue, "cluster-validation")},
	{"validation", "fails-after-its-work", "validation-outage", "failing", reconciling(failAfterwards, "nodepool-validation")},

	{"health", "never-starts", "double-degradation", "manager-runs", withOptions(neverElected)},
	{"health", "swallows-errors", "health-flaky-api", "converged", reconciling(swallowErrors, "cloud-config")},
	{"health", "caches-every-namespace", "double-degradation", "forbidden", withOptions(cacheEverything)},
	{"health", "stamps-its-status", "double-degradation", "hot-loop", reconciling(stampStatus, "operator-status")},

	{"autoscaler", "never-starts", "slow-start", "manager-runs", withOptions(neverElected)},
	{"autoscaler", "drops-its-finalizer", "default-crash", "created-once", editing(dropFinalizers)},
	{"autoscaler", "sets-no-owner", "default-deleted", "repairs-drift", editing(dropOwners)},
	{"autoscaler", "never-returns", "slow-start", "blocked", reconciling(hangAfterwards, "autoscaler-bootstrap")},
	{"autoscaler", "keeps-replacing-an-operand", "slow-start", "replacement-loop", reconciling(replaceOperand, "autoscaler")},
}

// neverElected asks for a Lease that the manager's role does not cover.
func neverElected(o *manager.Options) { o.LeaderElection, o.LeaderElectionID = true, "another-lease" }

func cacheEverything(o *manager.Options) { o.Cache = cache.Options{} }

func dropFinalizers(o client.Object) { o.SetFinalizers(nil) }

func dropOwners(o client.Object) { o.SetOwnerReferences(nil) }

func doNothing(context.Context, reconcile.Request, reconcile.Reconciler, client.Client) (reconcile.Result, error) {
	return reconcile.Result{}, nil
}

func skipRequeue(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, _ client.Client) (reconcile.Result, error) {
	_, err := own.Reconcile(ctx, req)
	return reconcile.Result{}, err
}

func swallowErrors(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, _ client.Client) (reconcile.Result, error) {
	result, _ := own.Reconcile(ctx, req)
	return result, nil
}

func failAfterwards(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, _ client.Client) (reconcile.Result, error) {
	_, err := own.Reconcile(ctx, req)
	return reconcile.Result{}, errors.Join(err, errors.New("one last step failed"))
}

func panicAfterwards(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, _ client.Client) (reconcile.Result, error) {
	if result, err := own.Reconcile(ctx, req); err != nil || !result.IsZero() {
		return result, err
	}
	panic("one last step panicked")
}

func hangAfterwards(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, _ client.Client) (reconcile.Result, error) {
	result, err := own.Reconcile(ctx, req)
	<-ctx.Done()
	return result, err
}

// stampStatus keeps the time of the last reconcile in the status, whose change causes the next.
func stampStatus(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, c client.Client) (reconcile.Result, error) {
	result, err := own.Reconcile(ctx, req)
	status := &v1alpha1.OperatorStatus{}
	if err != nil || c.Get(ctx, req.NamespacedName, status) != nil {
		return result, err
	}
	time.Sleep(time.Second) // A stamp has whole seconds.
	patch := client.MergeFromWithOptions(status.DeepCopy(), client.MergeFromWithOptimisticLock{})
	for i := range status.Status.Conditions {
		status.Status.Conditions[i].LastTransitionTime = metav1.Now()
	}
	return result, c.Status().Patch(ctx, status, patch)
}

// replaceOperand takes one operand for outdated as soon as it is a minute old.
func replaceOperand(ctx context.Context, req reconcile.Request, own reconcile.Reconciler, c client.Client) (reconcile.Result, error) {
	operand := &appsv1.Deployment{}
	key := client.ObjectKey{Namespace: req.Namespace, Name: "autoscaler-" + req.Name + "-updater"}
	if c.Get(ctx, key, operand) == nil && time.Since(operand.CreationTimestamp.Time) >= time.Minute {
		return reconcile.Result{}, client.IgnoreNotFound(c.Delete(ctx, operand))
	}
	if _, err := own.Reconcile(ctx, req); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: time.Minute}, nil
}
