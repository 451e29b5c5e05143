package expr

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// MapOf returns a Table that never changes.
func MapOf(values map[any]any) Table { return snapshot(values) }

type snapshot map[any]any

func (s snapshot) Len() int       { return len(s) }
func (s snapshot) Version() int64 { return 1 }

func (s snapshot) Get(key any) (any, bool) {
	value, ok := s[key]
	return value, ok
}

func (s snapshot) Keys() iter.Seq[any] {
	return slices.Values(slices.SortedFunc(maps.Keys(s), CompareKeys))
}

func (s snapshot) ChangedSince(version int64) iter.Seq[any] {
	if version > 0 {
		return snapshot(nil).Keys()
	}
	return s.Keys()
}

// CompareKeys orders the keys of a Table.
func CompareKeys(a, b any) int {
	x, _ := a.(int64)
	y, _ := b.(int64)
	return cmp.Or(cmp.Compare(TypeOf(a), TypeOf(b)), cmp.Compare(x, y), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
}
