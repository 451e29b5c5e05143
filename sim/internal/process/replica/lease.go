package replica

import (
	"cmp"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// useLease gives the manager the lock that it would make itself, but for an
// identity without the host's name, and a namespace that is not read from the
// Pod's files. It returns nil if the manager needs none, or brings its own.
func (r *Replica) useLease(options *manager.Options) (*resourcelock.LeaseLock, error) {
	if !options.LeaderElection || options.LeaderElectionResourceLockInterface != nil {
		return nil, nil
	}
	if options.LeaderElectionID == "" {
		return nil, errors.New("System.Options turns leader election on, but sets no LeaderElectionID")
	}
	config := rest.CopyConfig(r.Rest)
	config.Timeout = max(ptr.Deref(options.RenewDeadline, 10*time.Second)/2, time.Second)
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	lock := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: cmp.Or(options.LeaderElectionNamespace, r.Namespace), Name: options.LeaderElectionID},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: r.Identity},
		Labels:     options.LeaderElectionLabels,
	}
	options.LeaderElectionResourceLockInterface = lock
	return lock, nil
}
