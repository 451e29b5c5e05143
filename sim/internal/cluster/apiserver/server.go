package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/rbac"
)

// Admin may do anything.
var Admin = User{Name: "system:admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}

// Server is one cluster's API server and store.
type Server struct {
	options Options
	shelf   shelf

	// serving is held for the whole of a request, except while a webhook runs.
	// It guards every field below.
	serving sync.Mutex
	// reading lets OnChange and other goroutines look at collections and customs
	// without serving. Whoever changes those holds both locks.
	reading     sync.RWMutex
	collections map[schema.GroupResource]*collection
	customs     map[schema.GroupResource]*family

	revision   int64
	compacted  int64
	counters   map[chance.Key]int64
	authorizer *rbac.Authorizer
	tokens     map[string]*token
	// hooks is nil after a webhook configuration has changed.
	hooks *hooks
}

// New returns a server that holds what a new cluster holds, and the given CRDs.
// It starts no goroutine or timer.
func New(options Options) (*Server, error) {
	s := &Server{
		options:     options,
		shelf:       shelf{size: shelfSize},
		collections: map[schema.GroupResource]*collection{},
		customs:     map[schema.GroupResource]*family{},
		counters:    map[chance.Key]int64{},
		authorizer:  rbac.New(),
		tokens:      map[string]*token{},
	}
	if err := s.bootstrap(); err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	return s, nil
}

// Kind returns the kind served at gvr, or nil.
func (s *Server) Kind(gvr schema.GroupVersionResource) *catalog.Kind {
	if f := s.form(gvr); f != nil {
		return f.Kind
	}
	return nil
}

// Kinds returns one version of each kind that the server stores, sorted by
// group and plural name. It is the version that Get, List and OnChange give, if
// that one is served.
func (s *Server) Kinds() []*catalog.Kind {
	var kinds []*catalog.Kind
	for _, f := range s.families() {
		switch {
		case len(f.served) == 0 || f.storage.CreateOnly:
		case slices.Contains(f.served, f.storage):
			kinds = append(kinds, f.storage.Kind)
		default:
			kinds = append(kinds, f.served[0].Kind)
		}
	}
	return kinds
}

// Get returns a stored object, in the version in which it was stored, or nil.
func (s *Server) Get(gr schema.GroupResource, namespace, name string) Object {
	s.reading.RLock()
	defer s.reading.RUnlock()
	if e := s.collections[catalog.StoredAs(gr)].get(namespace, name); e != nil {
		return e.fields()
	}
	return nil
}

// List returns stored objects, sorted. The namespace "" is all of them.
func (s *Server) List(gr schema.GroupResource, namespace string) []Object {
	s.reading.RLock()
	defer s.reading.RUnlock()
	entries := s.collections[catalog.StoredAs(gr)].list(namespace)
	objects := make([]Object, len(entries))
	for i, e := range entries {
		objects[i] = e.fields()
	}
	return objects
}

// Compact forgets watch history, so that a watch or a paged list that resumes
// from any resourceVersion given out so far gets 410 Gone.
func (s *Server) Compact() {
	s.serving.Lock()
	defer s.serving.Unlock()
	s.revision++
	s.compacted = s.revision
	for _, c := range s.collections {
		c.forget(s.revision)
	}
}

// form returns the version of a kind that is served at gvr, or nil.
func (s *Server) form(gvr schema.GroupVersionResource) *form {
	f := builtinFamilies()[catalog.StoredAs(gvr.GroupResource())]
	if f == nil {
		s.reading.RLock()
		f = s.customs[gvr.GroupResource()]
		s.reading.RUnlock()
	}
	if f == nil {
		return nil
	}
	return f.version(gvr.GroupVersion())
}

// families returns all kinds, sorted by group and plural name.
func (s *Server) families() []*family {
	s.reading.RLock()
	defer s.reading.RUnlock()
	var all []*family
	for _, families := range []map[schema.GroupResource]*family{builtinFamilies(), s.customs} {
		for _, f := range families {
			all = append(all, f)
		}
	}
	slices.SortFunc(all, func(a, b *family) int {
		return cmp.Or(cmp.Compare(a.resource.Group, b.resource.Group), cmp.Compare(a.resource.Resource, b.resource.Resource))
	})
	return all
}

// next counts up from 1, apart for each counter.
func (s *Server) next(counter chance.Key) int64 {
	s.counters[counter]++
	return s.counters[counter]
}
