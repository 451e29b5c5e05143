package apiserver

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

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

// collection returns where a kind is stored.
func (s *Server) collection(f *family) *collection {
	c := s.collections[f.resource]
	if c == nil {
		c = &collection{byNamespace: map[string]map[string]*entry{}, horizon: s.compacted}
		s.reading.Lock()
		s.collections[f.resource] = c
		s.reading.Unlock()
	}
	return c
}

func (c *collection) get(namespace, name string) *entry {
	if c == nil {
		return nil
	}
	return c.byNamespace[namespace][name]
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
