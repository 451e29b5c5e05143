package apiserver

import (
	"cmp"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// objectLimit is the largest value that etcd takes by default.
const objectLimit = 3 << 19

var (
	// errRaced says that the object changed while a webhook ran, so that the write must begin again.
	errRaced    = errors.New("the object changed during the request")
	errTooLarge = errors.New("etcdserver: request is too large")
)

// storer is the store stage: it converts an object to its stored version and commits
// it, unless nothing changes or the request is a dry run.
type storer struct {
	*call
	store     *store
	converter *converter
	notifier  *notifier
}

// saveNew stores an object whose name must be free.
func (s *storer) saveNew(obj object) (*entry, error) {
	if obj.GetResourceVersion() != "" && obj.GetResourceVersion() != "0" && !s.dryRun {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	if existing := s.store.collection(s.kind.resourceType).get(s.Namespace, obj.GetName()); existing != nil {
		if s.Verb != "create" {
			return nil, errRaced
		}
		exists := apierrors.NewAlreadyExists(s.kind.GroupResource(), obj.GetName())
		if obj.GetGenerateName() != "" {
			exists = apierrors.NewGenerateNameConflict(s.kind.GroupResource(), obj.GetName(), 1)
		}
		if existing.object().GetDeletionTimestamp() != nil {
			exists.ErrStatus.Message = "object is being deleted: " + exists.ErrStatus.Message
		}
		return nil, exists
	}
	return s.save(obj, nil)
}

// save stores obj, which is in the version that the request names, in place of
// stored, which is nil on create. A write that changes nothing returns stored.
func (s *storer) save(obj object, stored *entry) (*entry, error) {
	storage := s.kind.resourceType.storage
	if storage.CRD == nil && s.kind.resourceType.resource != events {
		storage = s.kind // its versions cannot be converted, so each stays as it came
	}
	if storage != s.kind {
		converted, err := s.converter.view(newEntry(s.kind, obj), storage)
		if err != nil {
			return nil, err
		}
		obj = converted.object()
		storage.model.setDefaults(obj)
	}
	obj, residue := storage.model.settle(obj)
	next := newEntry(storage, obj)
	next.residue = residue
	if stored != nil && stored.kind == storage && stored.residue == next.residue && unchanged(next, stored) {
		return stored, nil
	}
	if s.dryRun {
		return next, nil
	}
	return s.commit(stored, next)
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
	return stored.kind.model.same(candidate, stored.object())
}

// commit replaces old with next, and tells all who watch. It returns the stored
// state, which for a deletion is the last one under the deletion's resourceVersion.
func (s *storer) commit(old, next *entry) (*entry, error) {
	stored := s.store.collection(s.kind.resourceType)
	if err := s.notifier.convertForWatchers(stored, old, next); err != nil {
		return nil, err
	}
	last := cmp.Or(next, old)
	if stored.get(last.namespace, last.name) != old {
		return nil, errRaced
	}
	last = last.at(s.store.revision + 1)
	ch := change{revision: s.store.revision + 1, old: old}
	if next != nil {
		if ch.current = last; tooLarge(last) {
			return nil, errTooLarge
		}
	}
	s.store.cache.adopt(last)
	s.store.reading.Lock()
	s.store.revision = ch.revision
	stored.record(ch)
	s.store.reading.Unlock()

	s.notifier.announce(stored, ch, last.kind)
	return last, nil
}

func tooLarge(e *entry) bool {
	if e.kind.CRD != nil {
		return len(e.json()) > objectLimit
	}
	return e.object().(message).Size() > objectLimit
}

// stored returns the object that the request names, or nil.
func (s *storer) stored() *entry {
	return s.store.get(s.kind.resourceType.resource, s.Namespace, s.Name)
}

func (s *storer) remove(stored *entry) (*entry, error) {
	if s.dryRun {
		return stored, nil
	}
	return s.commit(stored, nil)
}
