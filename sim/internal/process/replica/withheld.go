package replica

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// candidCache stops the run where it would say that a ConfigMap is absent which a real cluster has.
// A read from a cache sends no request, so the API server cannot do that.
type candidCache struct {
	cache.Cache
	replica *Replica
}

func (c candidCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	err := c.Cache.Get(ctx, key, obj, options...)
	if err == nil || c.replica.Withheld == nil {
		return err
	}
	if missing, is := err.(*apierrors.StatusError); is && apierrors.IsNotFound(err) && missing.Status().Details.Kind == "ConfigMap" { //nolint:errorlint // a cache wraps nothing
		if what := c.replica.Withheld(key.Namespace, key.Name); what != "" {
			return c.replica.host.kernel.Unmodelled(what)
		}
	}
	return err
}

// candidClients has the manager's client read through a candidCache.
func (r *Replica) candidClients(own client.NewClientFunc) client.NewClientFunc {
	if own == nil {
		own = client.New
	}
	return func(config *rest.Config, options client.Options) (client.Client, error) {
		if options.Cache != nil {
			if reader, is := options.Cache.Reader.(cache.Cache); is {
				wrapped := *options.Cache
				wrapped.Reader, options.Cache = candidCache{reader, r}, &wrapped
			}
		}
		return own(config, options)
	}
}
