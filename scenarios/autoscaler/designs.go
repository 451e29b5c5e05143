package autoscaler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/autoscaler"
)

func designs(namespace string) map[string]func(*autoscaler.Parts) {
	return map[string]func(*autoscaler.Parts){
		"no-annotation": noAnnotation,
		"poll-60":       func(p *autoscaler.Parts) { p.Start = poll60(namespace) },
	}
}

// noAnnotation takes every start without an instance for the first.
func noAnnotation(p *autoscaler.Parts) {
	p.Created = func(*corev1.Namespace) bool { return false }
}

// poll60 asks the cache for the namespace sixty times, a second each, and then gives up.
func poll60(namespace string) func(manager.Manager, reconcile.Reconciler) error {
	return func(mgr manager.Manager, bootstrap reconcile.Reconciler) error {
		return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			for try := 0; try < 60 && ctx.Err() == nil; try++ {
				deadline, cancel := context.WithTimeout(ctx, time.Second)
				err := mgr.GetClient().Get(deadline, client.ObjectKey{Name: namespace}, &corev1.Namespace{})
				if err == nil {
					result, err := bootstrap.Reconcile(ctx, reconcile.Request{})
					if err == nil && result.IsZero() {
						cancel()
						return nil
					}
				}
				<-deadline.Done()
				cancel()
			}
			mgr.GetLogger().Info("Gave up on creating the default instance")
			return nil
		}))
	}
}
