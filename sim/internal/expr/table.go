package expr

import (
	"errors"
	"iter"
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// Table is the value of a measure with `by`. Expressions read it in place.
// Its keys are strings, int64s and bools.
type Table interface {
	Len() int
	Get(key any) (value any, ok bool)
	// Keys yields the keys in an order that is the same on every run.
	Keys() iter.Seq[any]
	// Version rises with each change, from 0.
	Version() int64
	// ChangedSince yields the keys that were set or removed after that version.
	ChangedSince(version int64) iter.Seq[any]
}

// tableValue shows a Table to CEL as a map.
type tableValue struct {
	table Table
	ev    *evaluation
}

func (t tableValue) Type() ref.Type { return types.MapType }
func (t tableValue) Value() any     { return t.table }
func (t tableValue) Size() ref.Val  { return types.Int(t.table.Len()) }

func (t tableValue) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("a measure with `by` cannot be converted")
}

func (t tableValue) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return types.MapType
	}
	return types.NewErr("a map cannot be converted to %s", to.TypeName())
}

func (t tableValue) Find(key ref.Val) (ref.Val, bool) {
	switch key.(type) {
	case types.String, types.Int, types.Bool:
		if value, ok := t.table.Get(key.Value()); ok {
			return t.ev.adapt(value), true
		}
		return nil, false
	default:
		return types.NewErr("%s cannot be the key of a measure", valueType(key)), false
	}
}

func (t tableValue) Get(key ref.Val) ref.Val {
	if value, _ := t.Find(key); value != nil {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (t tableValue) Contains(key ref.Val) ref.Val {
	value, ok := t.Find(key)
	if types.IsError(value) {
		return value
	}
	return types.Bool(ok)
}

func (t tableValue) Equal(other ref.Val) ref.Val {
	m, ok := other.(traits.Mapper)
	if !ok || m.Size() != t.Size() {
		return types.False
	}
	for key := range t.table.Keys() {
		theirs, ok := m.Find(t.ev.adapt(key))
		if !ok || equal(t.Get(t.ev.adapt(key)), theirs) != types.True {
			return types.False
		}
	}
	return types.True
}

func (t tableValue) Iterator() traits.Iterator { return t.ordered().Iterator() }

func (t tableValue) ordered() orderedMap {
	if key := t.ev.only; key != nil {
		t.ev.only = nil
		return orderedMap{t, []ref.Val{t.ev.adapt(key)}}
	}
	keys := make([]ref.Val, 0, t.table.Len())
	for key := range t.table.Keys() {
		keys = append(keys, t.ev.adapt(key))
	}
	return orderedMap{t, keys}
}
