package realcluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// catchUpTimeout is far above a watch's lag on a busy machine.
const catchUpTimeout = 30 * time.Second

// mirror follows every stored kind through a watch.
type mirror struct {
	// Post and OnChange must be set before the first request. Post hands a task
	// to the scheduler, and OnChange is as in apiserver.Options.
	Post     func(task func())
	OnChange func(context.Context, apiserver.Change)

	objects  map[schema.GroupResource]map[types.NamespacedName]apiserver.Object
	followed map[schema.GroupResource]*catalog.Kind
	watches  []func()

	mutex   sync.Mutex
	arrived []arrival
	signal  chan struct{}
}

type arrival struct {
	kind   *catalog.Kind
	object *unstructured.Unstructured
	gone   bool
}

func (c *Cluster) follow(all []*catalog.Kind) error {
	c.objects, c.followed = map[schema.GroupResource]map[types.NamespacedName]apiserver.Object{}, map[schema.GroupResource]*catalog.Kind{}
	c.signal = make(chan struct{}, 1)
	for _, kind := range all {
		gvr := kind.GroupVersion().WithResource(kind.Resource)
		c.versions[gvr] = kind
		// Events are one store under two groups.
		if kind.CreateOnly || kind.Alias() || c.followed[gvr.GroupResource()] != nil {
			continue
		}
		list, err := c.dynamic.Resource(gvr).List(c.life, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue // the server is older than the kind
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", gvr.GroupResource(), err)
		}
		events, err := c.dynamic.Resource(gvr).Watch(c.life, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
		if apierrors.IsMethodNotSupported(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("watching %s: %w", gvr.GroupResource(), err)
		}
		objects := map[types.NamespacedName]apiserver.Object{}
		for _, item := range list.Items {
			objects[nameOf(&item)] = item.Object
		}
		c.objects[gvr.GroupResource()], c.followed[gvr.GroupResource()] = objects, kind
		c.kinds = append(c.kinds, kind)
		c.watches = append(c.watches, func() { c.receive(kind, events) })
	}
	return nil
}

// Begin starts to tell of changes.
func (c *Cluster) Begin() {
	for _, receive := range c.watches {
		go receive()
	}
}

func (c *Cluster) receive(kind *catalog.Kind, events watch.Interface) {
	for event := range events.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			continue
		}
		c.mutex.Lock()
		c.arrived = append(c.arrived, arrival{kind, object, event.Type == watch.Deleted})
		c.mutex.Unlock()
		select {
		case c.signal <- struct{}{}:
		default:
		}
		c.Post(func() { c.drain(c.life) })
	}
}

func (c *Cluster) drain(ctx context.Context) {
	c.mutex.Lock()
	arrived := c.arrived
	c.arrived = nil
	c.mutex.Unlock()
	for _, a := range arrived {
		objects, name := c.objects[a.kind.GroupResource()], nameOf(a.object)
		change := apiserver.Change{Kind: a.kind, Old: objects[name]}
		if delete(objects, name); !a.gone {
			change.New, objects[name] = a.object.Object, a.object.Object
		}
		c.OnChange(ctx, change)
	}
}

// catchUp waits until the copy agrees with the server on what a write touched.
func (c *Cluster) catchUp(ctx context.Context, request *apiserver.Request, response *apiserver.Response) error {
	resource := request.Resource.GroupResource()
	kind := c.followed[resource]
	if kind == nil {
		return nil
	}
	namespace, name := request.Namespace, cmp.Or(request.Name, (&unstructured.Unstructured{Object: response.Object}).GetName())
	if !kind.Namespaced {
		namespace = ""
	}
	var options metav1.ListOptions
	if name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name).String()
	}
	deadline := time.After(catchUpTimeout)
	for {
		c.drain(ctx)
		list, err := c.dynamic.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(namespace).List(c.life, options)
		if err != nil {
			return fmt.Errorf("going on without its API server: %w", err)
		}
		c.drain(ctx)
		have := c.List(resource, namespace)
		if name != "" {
			have = slices.DeleteFunc(have, func(o apiserver.Object) bool { return (&unstructured.Unstructured{Object: o}).GetName() != name })
		}
		if len(have) == len(list.Items) && !slices.ContainsFunc(list.Items, func(item unstructured.Unstructured) bool {
			return item.GetResourceVersion() != (&unstructured.Unstructured{Object: c.objects[resource][nameOf(&item)]}).GetResourceVersion()
		}) {
			return nil
		}
		select {
		case <-c.signal:
		case <-deadline:
			return fmt.Errorf("going on without its watch of %s", resource)
		}
	}
}

// Get returns an object, or nil.
func (m *mirror) Get(gr schema.GroupResource, namespace, name string) apiserver.Object {
	return m.objects[gr][types.NamespacedName{Namespace: namespace, Name: name}]
}

// List returns a kind's objects, sorted. The namespace "" is all of them.
func (m *mirror) List(gr schema.GroupResource, namespace string) []apiserver.Object {
	var list []apiserver.Object
	for _, name := range slices.SortedFunc(maps.Keys(m.objects[gr]), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }) {
		if namespace == "" || name.Namespace == namespace {
			list = append(list, m.objects[gr][name])
		}
	}
	return list
}

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
