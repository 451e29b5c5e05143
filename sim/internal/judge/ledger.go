package judge

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// The bounds of a ledger. An event holds two whole objects, so it cannot keep many.
const (
	ledgerObjects   = 200
	ledgerWrites    = 5
	ledgerDeletions = 32
)

// ledger keeps the last writes to objects of the kinds that measures follow, for
// the story of a failure. Its size does not grow with the cluster.
type ledger struct {
	shelves map[schema.GroupKind]*shelf
	// deletions has the last of any kind, and written each process's last write.
	deletions trace.Recent
	written   map[string]*trace.Event
	// stop is the last end of a process, and beforeStop that process's last write.
	stop, beforeStop *trace.Event
	// list reads the store, for the objects that no shelf had room for. It is nil
	// once the store has moved on from the end of the run.
	list func(scenario.Objects) []map[string]any
}

// shelf has the objects of one kind, as long as there is room, and the last that were deleted.
type shelf struct {
	present    map[trace.Ref]*record
	gone       []*record
	overflowed bool
}

// record is what is known of an object.
type record struct {
	ref trace.Ref
	// object is its last state, also if it is deleted.
	object  map[string]any
	deleted bool
	// writes has the last few, oldest first, and refused a later attempt that failed.
	writes  []*trace.Event
	refused *trace.Event
	// involved says that the scenario or a controller under test has written it.
	involved bool
}

func newLedger(plan *scenario.Plan, list func(scenario.Objects) []map[string]any) *ledger {
	l := &ledger{shelves: map[schema.GroupKind]*shelf{}, deletions: trace.NewRecent(ledgerDeletions), written: map[string]*trace.Event{}, list: list}
	for _, m := range plan.Measures {
		if m.Objects.Kind != nil {
			l.shelves[m.Objects.Kind.GroupKind()] = &shelf{present: map[trace.Ref]*record{}}
		}
	}
	return l
}

func (l *ledger) observe(e *trace.Event) {
	switch {
	case e.Type == trace.TypeManagerStop:
		l.stop, l.beforeStop = e, l.written[e.Actor]
		delete(l.written, e.Actor)
	case e.Type == trace.TypeCall && e.Call.Status >= 400 && e.Call.Writes():
		if r := l.find(e.Object); r != nil {
			r.refused = e
		}
	case e.Type == trace.TypeChange:
		if e.Change.New == nil && !e.Object.Bookkeeping() {
			l.deletions.Add(e)
		}
		if e.ByManager() && !e.Object.Bookkeeping() {
			l.written[e.Actor] = e
		}
		if s := l.shelves[e.Object.GroupKind()]; s != nil {
			s.take(e)
		}
	}
}

// find returns the record of an object that exists, or nil.
func (l *ledger) find(ref trace.Ref) *record {
	if s := l.shelves[ref.GroupKind()]; s != nil {
		return s.present[ref]
	}
	return nil
}

func (s *shelf) take(e *trace.Event) {
	r := s.present[e.Object]
	if r == nil {
		if len(s.present) == ledgerObjects && e.Change.New != nil {
			s.overflowed = true
			return
		}
		r = &record{ref: e.Object}
		s.present[e.Object] = r
	}
	if r.take(e); r.deleted {
		delete(s.present, e.Object)
		s.gone = append(s.gone[max(0, len(s.gone)+1-ledgerDeletions):], r)
	}
}

func (r *record) take(e *trace.Event) {
	if len(r.writes) == ledgerWrites {
		r.writes = slices.Delete(r.writes, 0, 1)
	}
	r.writes, r.refused, r.object = append(r.writes, e), nil, e.Change.New
	if r.deleted = r.object == nil; r.deleted {
		r.object = e.Change.Old
	}
	r.involved = r.involved || e.Actor == trace.ScenarioActor || e.ByManager()
}

// recordOf gives an object as a change left it.
func recordOf(e *trace.Event) *record {
	r := &record{ref: e.Object}
	r.take(e)
	return r
}

// seq is the number of the last write that is known.
func (r *record) seq() int64 {
	if len(r.writes) == 0 {
		return 0
	}
	return r.writes[len(r.writes)-1].Seq
}

// records returns the objects of a kind, present and lately deleted, the last written first.
// Recent may have writes to those that the shelf had no room for.
func (l *ledger) records(objects scenario.Objects, recent []*trace.Event) (all []*record) {
	s := l.shelves[objects.Kind.GroupKind()]
	for _, r := range s.present {
		all = append(all, r)
	}
	if s.overflowed && l.list != nil {
		all = append(all, l.unshelved(objects, recent)...)
	}
	for _, r := range s.gone {
		if !slices.ContainsFunc(all, func(other *record) bool { return other.ref == r.ref }) {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b *record) int {
		if order := cmp.Compare(b.seq(), a.seq()); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.ref.Cluster, b.ref.Cluster), cmp.Compare(a.ref.Namespace, b.ref.Namespace), cmp.Compare(a.ref.Name, b.ref.Name))
	})
	return all
}

func (l *ledger) unshelved(objects scenario.Objects, recent []*trace.Event) (all []*record) {
	written := map[trace.Ref]*trace.Event{}
	for _, e := range recent {
		if e.Type == trace.TypeChange {
			written[e.Object] = e
		}
	}
	for _, object := range l.list(objects) {
		u := unstructured.Unstructured{Object: object}
		ref := trace.Ref{Cluster: objects.Cluster, Group: objects.Kind.Group, Kind: objects.Kind.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}
		if l.find(ref) == nil {
			r := &record{ref: ref, object: object, involved: true}
			if e := written[ref]; e != nil {
				r.writes = []*trace.Event{e}
			}
			all = append(all, r)
		}
	}
	return all
}
