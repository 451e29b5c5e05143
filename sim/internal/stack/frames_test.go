package stack

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type askingQueue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	inOwnerHandler bool
}

func (q *askingQueue) Add(reconcile.Request) { q.inOwnerHandler = InOwnerHandler() }

func TestFrameNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mgr, err := manager.New(&rest.Config{Host: "none.invalid", Transport: http.NewFileTransport(http.Dir(t.TempDir()))},
			manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
		if err == nil {
			_, err = controller.New("frames", mgr, controller.Options{SkipNameValidation: new(true), Reconciler: reconcile.Func(nil)})
		}
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		defer time.Sleep(time.Minute)
		defer stop()
		go func() { _ = Guard(func() error { return mgr.Start(ctx) }) }()
		go Marked(1, func() { time.Sleep(2 * time.Second) })
		time.Sleep(time.Second)
		for _, name := range []string{guardFrame, markedFrame, sleepFrame, managerFrame, controllerFrame} {
			if !slices.ContainsFunc(All(), func(g Goroutine) bool { return g.has(name) }) {
				t.Errorf("no stack has %q any more", name)
			}
		}
	})

	q := &askingQueue{}
	owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "p"}}}}
	handler.EnqueueRequestForOwner(scheme.Scheme, testrestmapper.TestOnlyStaticRESTMapper(scheme.Scheme), &corev1.Pod{}).Delete(t.Context(), event.DeleteEvent{Object: owned}, q)
	if !q.inOwnerHandler {
		t.Errorf("the owner handler's stack has no %q any more", ownerHandlerFrame)
	}
}
