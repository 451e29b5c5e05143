package accounts

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

func TestAccounts(t *testing.T) {
	RegisterFailHandler(Fail)
	ctrl.SetLogger(GinkgoLogr)
	RunSpecs(t, "accounts")
}

const namespace = "accounts"

var ctx = context.Background()

// fixture is a cluster, an organization and a clock, with the reconcilers run by hand.
type fixture struct {
	*shared
	clock  *clock.Mock
	aws    *fakeAWS
	api    client.WithWatch
	events chan string
	// cache, if set, is what the reconcilers read instead of api.
	cache client.Reader
	// writes has the reconcilers' writes, and beforeWrite may refuse one.
	writes      []string
	beforeWrite func(write string) error

	accounts *accountReconciler
}

func emptyStore() *fake.ClientBuilder {
	scheme := runtime.NewScheme()
	Expect(corev1.AddToScheme(scheme)).To(Succeed())
	Expect(eventsv1.AddToScheme(scheme)).To(Succeed())
	Expect(v1alpha1.AddToScheme(scheme)).To(Succeed())
	return fake.NewClientBuilder().WithScheme(scheme).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, nil)).
		WithStatusSubresource(&v1alpha1.Account{}, &v1alpha1.AccountPool{}, &v1alpha1.AccountClaim{})
}

func newFixture() *fixture {
	w := &fixture{clock: clock.NewMock(), aws: &fakeAWS{}, events: make(chan string, 1000)}
	w.clock.Set(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	uids := 0
	w.api = emptyStore().WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.CreateOption) error {
			uids++
			o.SetUID(types.UID(fmt.Sprint("uid-", uids)))
			o.SetGeneration(1)
			o.SetCreationTimestamp(metav1.NewTime(w.clock.Now().Truncate(time.Second)))
			return c.Create(ctx, o, opts...)
		},
	}).Build()
	w.shared = &shared{
		Parts: Parts{Client: w.managersClient()},
		clock: w.clock, aws: w.aws, live: w.api, events: &events.FakeRecorder{Events: w.events},
	}
	w.configure(func(*Settings) {})
	w.setLimit("100")
	w.restart()
	return w
}

func (w *fixture) managersClient() client.Client {
	write := func(verb string, o client.Object, do func() error) error {
		name := fmt.Sprintf("%s %T", verb, o)
		if w.beforeWrite != nil {
			if err := w.beforeWrite(name); err != nil {
				return err
			}
		}
		w.writes = append(w.writes, name)
		return do()
	}
	reader := func() client.Reader {
		if w.cache != nil {
			return w.cache
		}
		return w.api
	}
	return interceptor.NewClient(w.api, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
			return reader().Get(ctx, key, o)
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return reader().List(ctx, list, opts...)
		},
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			return write("create", o, func() error { return c.Create(ctx, o) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			return write("update", o, func() error { return c.Update(ctx, o) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.DeleteOption) error {
			return write("delete", o, func() error { return c.Delete(ctx, o, opts...) })
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, _ string, o client.Object, _ ...client.SubResourceUpdateOption) error {
			return write("status", o, func() error { return c.Status().Update(ctx, o) })
		},
	})
}

func (w *fixture) configure(change func(*Settings)) {
	w.settings = DefaultSettings()
	change(&w.settings)
	w.Rules = rules{w.settings}
}

// restart forgets all that is held in memory.
func (w *fixture) restart() {
	w.accounts = &accountReconciler{shared: w.shared}
	w.roster.Store(nil)
}

// freeze makes the cache keep its present view of these objects, and of no others.
func (w *fixture) freeze(objects ...client.Object) {
	store := emptyStore()
	for _, o := range objects {
		store.WithObjects(fresh(w, o).DeepCopyObject().(client.Object))
	}
	w.cache = store.Build()
}

// refuse makes the n-th of the coming writes of this name fail, from 1.
func (w *fixture) refuse(name string, n int) {
	w.beforeWrite = func(write string) error {
		if write != name {
			return nil
		}
		if n--; n == 0 {
			return errDown
		}
		return nil
	}
}

func limitConfigMap(limit string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ctrlsim-system", Name: "account-limit"},
		Data:       map[string]string{"limit": limit},
	}
}

func (w *fixture) setLimit(limit string) {
	Expect(client.IgnoreNotFound(w.api.Delete(ctx, limitConfigMap("")))).To(Succeed())
	Expect(w.api.Create(ctx, limitConfigMap(limit))).To(Succeed())
}

// account adds an Account to the pool "main", with its status.
func (w *fixture) account(name string, changes ...func(*v1alpha1.Account)) *v1alpha1.Account {
	a := &v1alpha1.Account{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{v1alpha1.AccountPoolLabel: "main"}},
		Spec:       v1alpha1.AccountSpec{Email: name + "@example.com"},
	}
	for _, change := range changes {
		change(a)
	}
	status := a.Status
	Expect(w.api.Create(ctx, a)).To(Succeed())
	a.Status = status
	Expect(w.api.Status().Update(ctx, a)).To(Succeed())
	return a
}

func ready(a *v1alpha1.Account) {
	a.Status.State, a.Status.AccountID = v1alpha1.AccountReady, "id-of-"+a.Name
}

func pause(a *v1alpha1.Account) {
	a.Annotations = map[string]string{v1alpha1.AccountPausedAnnotation: "true"}
}

func (w *fixture) allAccounts() []*v1alpha1.Account {
	accounts, err := oldestFirst(ctx, w.api)
	Expect(err).NotTo(HaveOccurred())
	return accounts
}

// try reconciles an object once.
func (w *fixture) try(o client.Object) (time.Duration, error) {
	var r reconcile.Reconciler = w.accounts
	switch o.(type) {
	case *v1alpha1.AccountPool:
		r = &poolReconciler{w.shared}
	case *v1alpha1.AccountClaim:
		r = &claimReconciler{w.shared}
	}
	result, err := r.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(o)})
	return result.RequeueAfter, err
}

// step is try for a reconcile that must not fail.
func (w *fixture) step(o client.Object) time.Duration {
	GinkgoHelper()
	after, err := w.try(o)
	Expect(err).NotTo(HaveOccurred())
	return after
}

func (w *fixture) gone(o client.Object) bool {
	return w.api.Get(ctx, client.ObjectKeyFromObject(o), o) != nil
}

func fresh[T client.Object](w *fixture, o T) T {
	GinkgoHelper()
	Expect(w.api.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	return o
}

// stateOf gives an Account's state and reason, as "Failed/AccountLimitTimeout".
func (w *fixture) stateOf(a *v1alpha1.Account) string {
	GinkgoHelper()
	state := string(fresh(w, a).Status.State) + "/"
	if c := meta.FindStatusCondition(a.Status.Conditions, conditionReady); c != nil {
		Expect(c.ObservedGeneration).To(Equal(a.Generation))
		state += c.Reason
	}
	return state
}

func (w *fixture) eventsSoFar() []string {
	var all []string
	for len(w.events) > 0 {
		all = append(all, <-w.events)
	}
	return all
}
