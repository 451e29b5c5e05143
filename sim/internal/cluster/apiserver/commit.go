package apiserver

import (
	"cmp"
	"errors"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
)

// objectLimit is the largest value that etcd takes by default.
const objectLimit = 3 << 19

var (
	// errRaced says that the object changed while a webhook ran, so that the write must begin again.
	errRaced    = errors.New("the object changed during the request")
	errTooLarge = errors.New("etcdserver: request is too large")
)

// save stores obj, which is in the form that the request names, in place of
// stored, which is nil on create. A write that changes nothing returns stored.
func (c *call) save(obj object, stored *entry) (*entry, error) {
	storage := c.kind.family.storage
	if storage.CRD == nil && c.kind.family.resource != events {
		storage = c.kind // its versions cannot be converted, so each stays as it came
	}
	if storage != c.kind {
		converted, err := c.view(newEntry(c.kind, obj), storage)
		if err != nil {
			return nil, err
		}
		obj = converted.object()
		storage.model.setDefaults(obj)
	}
	obj, residue := storage.model.settle(obj)
	next := newEntry(storage, obj)
	next.residue = residue
	if stored != nil && stored.form == storage && stored.residue == next.residue && unchanged(next, stored) {
		return stored, nil
	}
	if c.dryRun {
		return next, nil
	}
	return c.commit(stored, next)
}

// unchanged ignores when managers last wrote, as a real server does unless the
// write leaves a residue, which it takes for a change.
func unchanged(next, stored *entry) bool {
	managed := stored.object().GetManagedFields()
	if !sameButForTimes(next.object().GetManagedFields(), managed) {
		return false
	}
	candidate := shallowCopy(next.object())
	if next.residue == "" {
		candidate.SetManagedFields(managed)
	}
	return stored.form.model.same(candidate, stored.object())
}

// commit replaces old with next, and tells all who watch. It returns the stored
// state, which for a deletion is the last one under the deletion's resourceVersion.
func (c *call) commit(old, next *entry) (*entry, error) {
	stored := c.collection(c.kind.family)
	if err := c.convertForWatchers(stored, old, next); err != nil {
		return nil, err
	}
	last := cmp.Or(next, old)
	if stored.get(last.namespace, last.name) != old {
		return nil, errRaced
	}
	last = last.at(c.revision + 1)
	ch := change{revision: c.revision + 1, old: old}
	if next != nil {
		if ch.current = last; tooLarge(last) {
			return nil, errTooLarge
		}
	}
	c.shelf.adopt(last)
	c.reading.Lock()
	c.revision = ch.revision
	stored.record(ch)
	c.reading.Unlock()

	made := frames{}
	for _, w := range stored.watchers {
		w.notify(ch, made)
	}
	c.announce(ch, last.form)
	return last, nil
}

func tooLarge(e *entry) bool {
	if e.form.CRD != nil {
		return len(e.json()) > objectLimit
	}
	return e.object().(message).Size() > objectLimit
}

// convertForWatchers readies a change for every version in which the kind is
// watched, so that no webhook runs between storing it and announcing it. A watch
// whose version cannot be had ends.
func (c *call) convertForWatchers(stored *collection, old, next *entry) error {
	for {
		i := slices.IndexFunc(stored.watchers, func(w *watcher) bool {
			return old != nil && old.in(w.form) == nil || next != nil && next.in(w.form) == nil
		})
		if i < 0 {
			return nil
		}
		f := stored.watchers[i].form
		if err := c.convert(f, old, next); errors.As(err, new(unmodelledError)) {
			return err
		} else if err != nil {
			stored.endWatches(func(w *watcher) bool { return w.form == f })
		}
	}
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

// announce tells the server's own parts of a change, and then its owner.
func (c *call) announce(ch change, f *form) {
	told := Change{Kind: f.Kind, Subresource: c.Subresource}
	if ch.old != nil {
		told.Old = cmp.Or(ch.old.in(f), ch.old).fields()
	}
	if ch.current != nil {
		told.New = ch.current.fields()
	}
	c.authorizer.Observe(f.GroupKind(), told.Old, told.New)
	switch {
	case f.Group == admissionregistrationv1.GroupName:
		c.hooks = nil
	case f.family.resource == definitions:
		c.unsettled = append(c.unsettled, cmp.Or(ch.current, ch.old).name)
	case f.CRD != nil && len(c.collections[f.family.resource].byNamespace) == 0 && c.terminating(f):
		c.unsettled = append(c.unsettled, f.CRD.Name)
	}
	if c.options.OnChange != nil {
		c.options.OnChange(c.ctx, told)
	}
}
