package apiserver

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/rbac"
	"github.com/ctrlsim/ctrlsim/sim/internal/pack"
)

// Admin may do anything.
var Admin = User{Name: "system:admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}

// Server is one cluster's API server. It holds what outlasts a request.
type Server struct {
	options Options

	// serving is held for the whole of a request, except while a webhook runs.
	// It guards every field below.
	serving        sync.Mutex
	store          store
	authenticator  authenticator
	authorizer     authorizer
	webhookConfigs webhookConfigs
	webhookClient  webhookClient
}

// New returns a server that holds what a new cluster holds, and the given CRDs.
// It starts no goroutine or timer.
func New(options Options) (*Server, error) {
	s := &Server{options: options}
	s.store = store{
		key: options.Key, revision: options.FirstRevision, counters: map[chance.Key]int64{}, discovered: map[string]Discovered{},
		cache:       objectCache{size: cacheSize, dictionaries: map[*kindVersion]*pack.Dictionary{}},
		collections: map[schema.GroupResource]*collection{}, customs: map[schema.GroupResource]*resourceType{},
	}
	s.authorizer = authorizer{roles: rbac.New(), deny: options.Deny}
	s.authenticator = authenticator{store: &s.store, authorizer: &s.authorizer, tokens: map[string]*token{}}
	s.webhookConfigs = webhookConfigs{store: &s.store}
	s.webhookClient = webhookClient{send: options.Webhook, serving: &s.serving}
	if err := s.bootstrap(); err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	return s, nil
}

// Kind returns the kind served at gvr, or nil.
func (s *Server) Kind(gvr schema.GroupVersionResource) *catalog.Kind {
	if kv := s.store.served(gvr); kv != nil {
		return kv.Kind
	}
	return nil
}

// Kinds returns one version of each kind that the server stores, sorted by
// group and plural name. It is the version that Get, List and OnChange give, if
// that one is served.
func (s *Server) Kinds() []*catalog.Kind {
	var kinds []*catalog.Kind
	for _, rt := range s.store.resourceTypes() {
		switch {
		case len(rt.served) == 0 || rt.storage.CreateOnly:
		case slices.Contains(rt.served, rt.storage):
			kinds = append(kinds, rt.storage.Kind)
		default:
			kinds = append(kinds, rt.served[0].Kind)
		}
	}
	return kinds
}

// Get returns a stored object, in the version in which it was stored, or nil.
func (s *Server) Get(gr schema.GroupResource, namespace, name string) Object {
	return s.store.Get(gr, namespace, name)
}

// List returns stored objects, sorted. The namespace "" is all of them.
func (s *Server) List(gr schema.GroupResource, namespace string) []Object {
	return s.store.List(gr, namespace)
}

// Select names the stored objects that a selector picks, sorted. Unlike List, it holds no more than one of them open.
func (s *Server) Select(gr schema.GroupResource, namespace string, selector labels.Selector) (names []types.NamespacedName) {
	s.store.reading.RLock()
	defer s.store.reading.RUnlock()
	for _, e := range s.store.list(catalog.StoredAs(gr), namespace) {
		if selector.Empty() || selector.Matches(labels.Set(e.labels())) {
			names = append(names, types.NamespacedName{Namespace: e.namespace, Name: e.name})
		}
	}
	return names
}

// Compact forgets watch history, so that a watch or a paged list that resumes
// from any resourceVersion given out so far gets 410 Gone.
func (s *Server) Compact() {
	s.serving.Lock()
	defer s.serving.Unlock()
	s.store.revision++
	s.store.compacted = s.store.revision
	for _, c := range s.store.collections {
		c.forget(s.store.revision)
	}
}

// firstObjects holds what every new cluster begins with, ready but for its identity.
var firstObjects = sync.OnceValues(func() ([]*entry, error) {
	var entries []*entry
	for _, fields := range builtin.Bootstrap() {
		gvk := (&unstructured.Unstructured{Object: fields}).GroupVersionKind()
		kv := findKind(maps.Values(builtinResourceTypes()), gvk)
		obj, err := kv.model.fromMap(fields)
		if err != nil {
			return nil, fmt.Errorf("a new cluster's %s: %w", gvk.Kind, err)
		}
		kv.model.setDefaults(obj)
		if err := kv.model.prepare(obj, nil, "", &store{counters: map[chance.Key]int64{}}); err != nil {
			return nil, fmt.Errorf("a new cluster's %s: %w", gvk.Kind, err)
		}
		entries = append(entries, newEntry(kv, obj))
	}
	return entries, nil
})

// bootstrap fills a new store. It is no request, so OnChange hears nothing of it.
func (s *Server) bootstrap() error {
	first, err := firstObjects()
	if err != nil {
		return err
	}
	for _, e := range first {
		s.authorizer.roles.Observe(e.kind.GroupKind(), nil, e.fields())
		s.store.preload(e.kind, shallowCopy(e.object()))
	}
	kv := builtinResourceTypes()[definitions].storage
	for _, given := range s.options.CRDs {
		kind := customResourceType(given, given)
		if s.store.customs[kind.resource] != nil {
			return fmt.Errorf("two CRDs define %s", kind.resource)
		}
		s.store.customs[kind.resource] = kind
		crd := *given
		crd.SetGroupVersionKind(kv.GroupVersionKind)
		crd.Generation = 1
		crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{StoredVersions: []string{kind.storage.Version}}
		establish(&crd)
		s.store.preload(kv, &crd)
	}
	return nil
}
