package replica

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// tracedCache puts the reads of reconciles into the trace, by the way that log lines
// take. It waits for no turn, so the run is the same with it and without.
type tracedCache struct {
	cache.Cache
	replica *Replica
	scheme  *runtime.Scheme
}

// traced returns the cache itself if no trace is written.
func (r *Replica) traced(c cache.Cache, scheme *runtime.Scheme) cache.Cache {
	if r.host.Logs == nil {
		return c
	}
	return &tracedCache{Cache: c, replica: r, scheme: scheme}
}

// tracingReads has the manager's client read through a tracedCache.
func (r *Replica) tracingReads(own client.NewClientFunc) client.NewClientFunc {
	if r.host.Logs == nil {
		return own
	} else if own == nil {
		own = client.New
	}
	return func(config *rest.Config, options client.Options) (client.Client, error) {
		if options.Cache != nil {
			if reader, ok := options.Cache.Reader.(cache.Cache); ok {
				options.Cache = new(*options.Cache)
				options.Cache.Reader = r.traced(reader, options.Scheme)
			}
		}
		return own(config, options)
	}
}

func (c *tracedCache) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := c.Cache.Get(ctx, key, object, options...)
	e := &trace.Event{Object: trace.Ref{Namespace: key.Namespace, Name: key.Name}, Read: &trace.CacheRead{}}
	if err == nil {
		e.Object.Namespace, e.Version, e.Read.Found = object.GetNamespace(), object.GetResourceVersion(), 1
	}
	c.note(ctx, e, object, client.IgnoreNotFound(err))
	return err
}

func (c *tracedCache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Cache.List(ctx, list, options...)
	asked := new(client.ListOptions).ApplyOptions(options)
	e := &trace.Event{Object: trace.Ref{Namespace: asked.Namespace}, Read: &trace.CacheRead{}}
	if asked.LabelSelector != nil {
		e.Read.Labels = asked.LabelSelector.String()
	}
	if asked.FieldSelector != nil {
		e.Read.Fields = asked.FieldSelector.String()
	}
	if err == nil {
		e.Read.Found = meta.LenList(list)
	}
	c.note(ctx, e, list, err)
	return err
}

func (c *tracedCache) note(ctx context.Context, e *trace.Event, read runtime.Object, err error) {
	reconcile := network.CallerOf(ctx).Reconcile
	gvk, unknown := apiutil.GVKForObject(read, c.scheme)
	if reconcile == nil || unknown != nil || c.replica.Dead() {
		return
	}
	if e.Object.Group, e.Object.Kind = gvk.Group, gvk.Kind; e.Object.Name == "" {
		e.Object.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	if err != nil {
		e.Read.Error = err.Error()
	}
	logs := c.replica.host.Logs
	e.Type, e.At, e.Actor, e.Controller, e.Reconcile = trace.TypeRead, logs.Now(), c.replica.Actor, reconcile.Controller, reconcile.ID
	logs.mutex.Lock()
	defer logs.mutex.Unlock()
	logs.lines = append(logs.lines, e)
}
