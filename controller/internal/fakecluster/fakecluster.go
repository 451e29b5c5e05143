// Package fakecluster is the stage for the reconcilers' unit specs: a fake
// client that lists and fails writes, a mock clock, and the Events recorded.
package fakecluster

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/benbjohnson/clock"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/config"
)

var scheme = config.Scheme()

// Cluster is not safe for concurrent use.
type Cluster struct {
	// Store is the spec's own way in. Client is the reconciler's, which Writes and Fail see.
	Store, Client client.WithWatch
	Clock         *clock.Mock
	// Writes lists each attempt, such as "patch Reservation/status a".
	Writes []string
	// Fail refuses the writes that it names.
	Fail map[string]error
	// Events lists each Event as "Reason: note".
	Events []string
}

// New returns an empty cluster. Options may add indexes.
func New(options ...func(*fake.ClientBuilder)) *Cluster {
	b := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(
		&v1alpha1.Hypervisor{}, &v1alpha1.Reservation{}, &v1alpha1.HostedCluster{},
		&v1alpha1.NodePool{}, &v1alpha1.OperatorStatus{}, &v1alpha1.Autoscaler{})
	for _, option := range options {
		option(b)
	}
	c := &Cluster{Clock: clock.NewMock(), Fail: map[string]error{}}
	c.Clock.Set(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	c.Store = interceptor.NewClient(b.Build(), serverFields())
	c.Client = interceptor.NewClient(c.Store, interceptor.Funcs{
		Create: func(ctx context.Context, s client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			return c.write("create", obj, "", func() error { return s.Create(ctx, obj, opts...) })
		},
		Update: func(ctx context.Context, s client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			return c.write("update", obj, "", func() error { return s.Update(ctx, obj, opts...) })
		},
		Patch: func(ctx context.Context, s client.WithWatch, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
			return c.write("patch", obj, "", func() error { return s.Patch(ctx, obj, p, opts...) })
		},
		SubResourcePatch: func(ctx context.Context, s client.Client, sub string, obj client.Object, p client.Patch, opts ...client.SubResourcePatchOption) error {
			return c.write("patch", obj, "/"+sub, func() error { return s.SubResource(sub).Patch(ctx, obj, p, opts...) })
		},
	})
	return c
}

// serverFields sets what the fake client leaves out: a UID, and a generation,
// which here rises with each Update, and each Patch but a subresource's.
func serverFields() interceptor.Funcs {
	created := 0
	return interceptor.Funcs{
		Create: func(ctx context.Context, s client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			created++
			obj.SetUID(types.UID(fmt.Sprint("uid-", created)))
			obj.SetGeneration(1)
			return s.Create(ctx, obj, opts...)
		},
		Update: func(ctx context.Context, s client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			obj.SetGeneration(obj.GetGeneration() + 1)
			return s.Update(ctx, obj, opts...)
		},
		Patch: func(ctx context.Context, s client.WithWatch, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
			obj.SetGeneration(obj.GetGeneration() + 1)
			return s.Patch(ctx, obj, p, opts...)
		},
	}
}

func (c *Cluster) write(verb string, obj client.Object, subresource string, do func() error) error {
	name := fmt.Sprintf("%s %s%s %s", verb, reflect.TypeOf(obj).Elem().Name(), subresource, obj.GetName())
	c.Writes = append(c.Writes, name)
	if err := c.Fail[name]; err != nil {
		return err
	}
	return do()
}

// Eventf makes the cluster an event recorder.
func (c *Cluster) Eventf(_, _ runtime.Object, _, reason, _, note string, args ...any) {
	c.Events = append(c.Events, reason+": "+fmt.Sprintf(note, args...))
}

// Lagging returns a client that writes as Client does but reads from cache,
// which a spec fills with objects as they once were.
func (c *Cluster) Lagging(cache client.Reader) client.Client {
	return interceptor.NewClient(c.Client, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			return cache.Get(ctx, key, obj, opts...)
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return cache.List(ctx, list, opts...)
		},
	})
}

// Holding is an option of New that puts objects in as they are, versions included.
func Holding(objects ...client.Object) func(*fake.ClientBuilder) {
	return func(b *fake.ClientBuilder) { b.WithObjects(objects...) }
}
