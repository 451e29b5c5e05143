package replica

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// defaultSyncPeriod is controller-runtime's.
const defaultSyncPeriod = 10 * time.Hour

type newInformerFunc = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

// informer is client-go's informer, with a seeded order wherever that one has
// the order of a Go map or of its goroutines.
type informer struct {
	toolscache.SharedIndexInformer
	replica *Replica
	name    string
	kind    schema.GroupKind
	key     chance.Key
}

func (r *Replica) newInformer(options cache.Options, scheme *runtime.Scheme) newInformerFunc {
	own := options.NewInformer
	if own == nil {
		own = toolscache.NewSharedIndexInformer
	}
	return func(source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		gvk, _ := apiutil.GVKForObject(object, scheme) // the cache has just done the same
		name := fmt.Sprintf("informer %T %s", object, gvk)
		key := r.host.key.With(r.Identity, name)
		resync = reseed(resync, options, gvk, scheme, key)
		return &informer{SharedIndexInformer: own(source, object, resync, indexers), replica: r, name: name, kind: gvk.GroupKind(), key: key}
	}
}

// reseed replaces the jitter of a tenth either way that the cache gave a resync period.
func reseed(jittered time.Duration, options cache.Options, gvk schema.GroupVersionKind, scheme *runtime.Scheme, key chance.Key) time.Duration {
	periods := []*time.Duration{new(ptr.Deref(options.SyncPeriod, defaultSyncPeriod))}
	for _, config := range options.DefaultNamespaces {
		periods = append(periods, config.SyncPeriod)
	}
	for object, byObject := range options.ByObject {
		if of, _ := apiutil.GVKForObject(object, scheme); of == gvk {
			periods = append(periods, byObject.SyncPeriod)
			for _, config := range byObject.Namespaces {
				periods = append(periods, config.SyncPeriod)
			}
		}
	}
	var period time.Duration
	for _, p := range periods {
		if p != nil && (jittered-*p).Abs() <= *p/10 {
			period = max(period, *p)
		}
	}
	if period == 0 {
		return jittered
	}
	return time.Duration(float64(period) * (0.9 + key.Float()/5)).Round(time.Microsecond)
}

func (i *informer) RunWithContext(ctx context.Context) {
	i.SharedIndexInformer.RunWithContext(network.WithCaller(ctx, network.Caller{Peer: i.replica.Peer, Origin: i.name, Informer: true}))
}

func (i *informer) GetIndexer() toolscache.Indexer {
	return &indexer{Indexer: i.SharedIndexInformer.GetIndexer(), key: i.key}
}

func (i *informer) GetStore() toolscache.Store { return i.GetIndexer() }

// indexer lists in a seeded order. A sorted one would hide every bug that
// depends on the order, which in production is random.
type indexer struct {
	toolscache.Indexer
	key chance.Key
}

func (x *indexer) List() []any { return shuffle(x.Indexer.List(), x.order) }

func (x *indexer) ListKeys() []string { return shuffle(x.Indexer.ListKeys(), x.textOrder) }

func (x *indexer) ListIndexFuncValues(index string) []string {
	return shuffle(x.Indexer.ListIndexFuncValues(index), x.textOrder)
}

func (x *indexer) Index(index string, object any) ([]any, error) {
	objects, err := x.Indexer.Index(index, object)
	return shuffle(objects, x.order), err
}

func (x *indexer) ByIndex(index, value string) ([]any, error) {
	objects, err := x.Indexer.ByIndex(index, value)
	return shuffle(objects, x.order), err
}

func (x *indexer) IndexKeys(index, value string) ([]string, error) {
	keys, err := x.Indexer.IndexKeys(index, value)
	return shuffle(keys, x.textOrder), err
}

func (x *indexer) order(object any) chance.Key { return x.key.With(nameOf(object)) }

func (x *indexer) textOrder(text string) chance.Key { return x.key.With(text) }

func nameOf(object any) (namespace, name string) {
	if gone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		namespace, name, _ = toolscache.SplitMetaNamespaceKey(gone.Key)
	} else if accessor, err := meta.Accessor(object); err == nil {
		namespace, name = accessor.GetNamespace(), accessor.GetName()
	}
	return namespace, name
}

// shuffle sorts items in place by a seeded key. Those with one key keep their order.
func shuffle[T any](items []T, key func(T) chance.Key) []T {
	if len(items) < 2 {
		return items
	}
	type keyed struct {
		key   chance.Key
		index int
		item  T
	}
	sorted := make([]keyed, len(items))
	for i, item := range items {
		sorted[i] = keyed{key(item), i, item}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.key, b.key), a.index-b.index) })
	for i := range sorted {
		items[i] = sorted[i].item
	}
	return items
}
