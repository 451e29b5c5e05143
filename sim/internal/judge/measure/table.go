package measure

import (
	"container/list"
	"iter"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// table is the value of a measure with `by`. It implements expr.Table.
type table struct {
	measure *Measure
	rows    map[any]*row
	// present and gone hold *row, the most lately changed last. A key whose
	// last object has left stays in gone, so that ChangedSince can tell of it.
	present, gone list.List
	version       int64
}

type row struct {
	key     any
	members int
	amount  amount
	version int64
	place   *list.Element
}

func newTable(m *Measure) *table { return &table{measure: m, rows: map[any]*row{}} }

func (t *table) listOf(r *row) *list.List {
	if r.members > 0 {
		return &t.present
	}
	return &t.gone
}

func (t *table) adjust(e *trace.Event, key any, members int, by amount) {
	r := t.rows[key]
	if r == nil {
		r = &row{key: key}
		t.rows[key] = r
	} else {
		t.listOf(r).Remove(r.place)
	}
	before := r.amount
	t.version++
	r.members, r.amount, r.version = r.members+members, r.amount.plus(by), t.version
	r.place = t.listOf(r).PushBack(r)
	t.measure.history.record(e, key, before, r.amount)
}

func (t *table) Len() int       { return t.present.Len() }
func (t *table) Version() int64 { return t.version }

func (t *table) Get(key any) (any, bool) {
	if r := t.rows[key]; r != nil && r.members > 0 {
		return t.measure.typed(r.amount), true
	}
	return nil, false
}

func (t *table) Keys() iter.Seq[any] { return keysSince(0, &t.present) }

func (t *table) ChangedSince(version int64) iter.Seq[any] {
	return keysSince(version, &t.present, &t.gone)
}

func keysSince(version int64, lists ...*list.List) iter.Seq[any] {
	return func(yield func(any) bool) {
		for _, rows := range lists {
			for at := rows.Back(); at != nil && at.Value.(*row).version > version; at = at.Prev() {
				if !yield(at.Value.(*row).key) {
					return
				}
			}
		}
	}
}
