package apiserver

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// store stands for etcd and the watch cache: it holds the objects, their recent
// history, and the custom kinds that are served.
type store struct {
	// reading lets OnChange and other goroutines look at collections and customs without
	// the serving lock. Whoever changes those holds both locks.
	reading     sync.RWMutex
	collections map[schema.GroupResource]*collection
	customs     map[schema.GroupResource]*resourceType
	cache       objectCache
	// discovered holds what the servers of aggregated APIs serve, by the name of the APIService.
	discovered map[string]Discovered

	revision, compacted int64
	// key and counters make UIDs, names and addresses the same in every run.
	key      chance.Key
	counters map[chance.Key]int64
}

func (s *store) get(gr schema.GroupResource, namespace, name string) *entry {
	return s.collections[gr].get(namespace, name)
}

func (s *store) list(gr schema.GroupResource, namespace string) []*entry {
	return s.collections[gr].list(namespace)
}

// Next implements builtin.Cluster.
func (s *store) Next(counter string) int64 { return s.next(s.key.With("builtin", counter)) }

// Get implements builtin.Cluster, and needs no serving lock.
func (s *store) Get(gr schema.GroupResource, namespace, name string) Object {
	s.reading.RLock()
	defer s.reading.RUnlock()
	if e := s.collections[catalog.StoredAs(gr)].get(namespace, name); e != nil {
		return e.fields()
	}
	return nil
}

// List implements builtin.Cluster, and needs no serving lock.
func (s *store) List(gr schema.GroupResource, namespace string) []Object {
	s.reading.RLock()
	defer s.reading.RUnlock()
	entries := s.collections[catalog.StoredAs(gr)].list(namespace)
	objects := make([]Object, len(entries))
	for i, e := range entries {
		objects[i] = e.fields()
	}
	return objects
}

// collection returns where a kind is stored.
func (s *store) collection(rt *resourceType) *collection {
	c := s.collections[rt.resource]
	if c == nil {
		c = &collection{byNamespace: map[string]map[string]*entry{}, horizon: s.compacted}
		s.reading.Lock()
		s.collections[rt.resource] = c
		s.reading.Unlock()
	}
	return c
}

// served returns the version of a kind that is served at gvr, or nil.
func (s *store) served(gvr schema.GroupVersionResource) *kindVersion {
	rt := builtinResourceTypes()[catalog.StoredAs(gvr.GroupResource())]
	if rt == nil {
		s.reading.RLock()
		rt = s.customs[gvr.GroupResource()]
		s.reading.RUnlock()
	}
	if rt == nil {
		return nil
	}
	return rt.version(gvr.GroupVersion())
}

// resourceTypes returns all kinds, sorted by group and plural name.
func (s *store) resourceTypes() []*resourceType {
	s.reading.RLock()
	defer s.reading.RUnlock()
	var all []*resourceType
	for _, resourceTypes := range []map[schema.GroupResource]*resourceType{builtinResourceTypes(), s.customs} {
		for _, rt := range resourceTypes {
			all = append(all, rt)
		}
	}
	slices.SortFunc(all, func(a, b *resourceType) int {
		return cmp.Or(cmp.Compare(a.resource.Group, b.resource.Group), cmp.Compare(a.resource.Resource, b.resource.Resource))
	})
	return all
}

// serveCustom sets what is served as a resource, or nothing. Watches of what
// was served before end.
func (s *store) serveCustom(gr schema.GroupResource, rt *resourceType) {
	if stored := s.collections[gr]; stored != nil {
		stored.endWatches(func(*watcher) bool { return true })
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.customs[gr] = rt; rt == nil {
		delete(s.customs, gr)
	}
}

// terminating says that the CRD of a custom kind has been deleted.
func (s *store) terminating(kv *kindVersion) bool {
	crd := s.collections[definitions].get("", kv.CRD.Name)
	return crd == nil || crd.object().GetDeletionTimestamp() != nil
}

func (s *store) preload(kv *kindVersion, obj object) {
	s.identify(kv, obj)
	s.revision++
	obj.SetResourceVersion(formatRevision(s.revision))
	s.collection(kv.resourceType).record(change{revision: s.revision, current: newEntry(kv, obj)})
}

// next counts up from 1, apart for each counter.
func (s *store) next(counter chance.Key) int64 {
	s.counters[counter]++
	return s.counters[counter]
}

// identify gives a new object its UID and creation time.
func (s *store) identify(kv *kindVersion, obj object) {
	obj.SetUID(s.newUID(kv.resourceType.resource.String() + "/" + obj.GetNamespace() + "/" + obj.GetName()))
	obj.SetCreationTimestamp(now())
}

// newUID draws by purpose, so that one more object does not change the UIDs of the others.
func (s *store) newUID(purpose string) types.UID {
	key := s.key.With("uid", purpose)
	key = key.Int(s.next(key))
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(key))
	binary.BigEndian.PutUint64(id[8:], uint64(key.Int(1)))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return types.UID(id.String())
}

// generateName returns a name that is free.
func (s *store) generateName(rt *resourceType, namespace, prefix string) string {
	// A real server's letters, which have no vowels and so spell no words.
	const letters = "bcdfghjklmnpqrstvwxz2456789"
	key := s.key.With("name/" + rt.resource.String() + "/" + namespace + "/" + prefix)
	for {
		name := []byte(prefix[:min(len(prefix), names.MaxGeneratedNameLength)])
		draw := uint64(key.Int(s.next(key)))
		for range 5 {
			name = append(name, letters[draw%uint64(len(letters))])
			draw /= uint64(len(letters))
		}
		if s.collection(rt).get(namespace, string(name)) == nil {
			return string(name)
		}
	}
}

// historyLimit is the least number of changes to one kind that a watch can
// resume across. A real server's watch cache keeps between 100 and 102,400.
const historyLimit = 1000

// collection holds the objects of one kind. A nil one is empty.
type collection struct {
	byNamespace map[string]map[string]*entry
	// history holds every change after the revision horizon.
	history  []change
	horizon  int64
	watchers []*watcher
	// paged saves sorting the collection again for each page of a list.
	paged snapshot
	// latest is the last object that was written, with which a new one shares what it can.
	latest Object
}

// change is one write. old is nil for a creation, and current for a deletion.
type change struct {
	revision     int64
	old, current *entry
}

type snapshot struct {
	namespace string
	revision  int64
	entries   []*entry
}

func (c *collection) get(namespace, name string) *entry {
	if c == nil {
		return nil
	}
	return c.byNamespace[namespace][name]
}

func (c *collection) lastWritten() Object {
	if c == nil {
		return nil
	}
	return c.latest
}

// list returns the entries of a namespace, or of all for "", in order of their keys.
func (c *collection) list(namespace string) []*entry {
	if c == nil || len(c.byNamespace) == 0 {
		return nil
	}
	namespaces := []string{namespace}
	if namespace == "" {
		namespaces = slices.SortedFunc(maps.Keys(c.byNamespace), func(a, b string) int { return cmp.Compare(a+"/", b+"/") })
	}
	var entries []*entry
	for _, ns := range namespaces {
		named := c.byNamespace[ns]
		for _, name := range slices.Sorted(maps.Keys(named)) {
			entries = append(entries, named[name])
		}
	}
	return entries
}

// listAt is list as it was at a revision, which must not be before the horizon.
func (c *collection) listAt(namespace string, revision int64) []*entry {
	if c.paged.revision == revision && c.paged.namespace == namespace {
		return c.paged.entries
	}
	entries := c.list(namespace)
	since := c.since(revision)
	if len(since) == 0 {
		return entries
	}
	then := make(map[string]*entry, len(entries))
	for _, e := range entries {
		then[e.key()] = e
	}
	for _, ch := range slices.Backward(since) {
		switch {
		case ch.old == nil:
			delete(then, ch.current.key())
		case namespace == "" || ch.old.namespace == namespace:
			then[ch.old.key()] = ch.old
		}
	}
	entries = entries[:0]
	for _, key := range slices.Sorted(maps.Keys(then)) {
		entries = append(entries, then[key])
	}
	return entries
}

// since returns the changes after a revision.
func (c *collection) since(revision int64) []change {
	return c.history[sort.Search(len(c.history), func(i int) bool { return c.history[i].revision > revision }):]
}

func (c *collection) record(ch change) {
	e := cmp.Or(ch.current, ch.old)
	named := c.byNamespace[e.namespace]
	switch {
	case ch.current == nil && len(named) == 1:
		delete(c.byNamespace, e.namespace)
	case ch.current == nil:
		delete(named, e.name)
	case named == nil:
		c.byNamespace[e.namespace] = map[string]*entry{e.name: ch.current}
	default:
		named[e.name] = ch.current
	}
	if len(c.history) == 2*historyLimit {
		c.horizon = c.history[historyLimit-1].revision
		c.history = append(make([]change, 0, 2*historyLimit), c.history[historyLimit:]...)
	}
	c.history = append(c.history, ch)
}

func (c *collection) forget(revision int64) {
	c.history, c.horizon, c.paged = nil, revision, snapshot{}
}

func (c *collection) endWatches(which func(*watcher) bool) {
	c.watchers = slices.DeleteFunc(c.watchers, func(w *watcher) bool {
		ends := which(w)
		if ends {
			w.send(WatchEvent{Last: true})
		}
		return ends
	})
}
