package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// The cost limit of one evaluation. It lets an expression walk every object of
// a large run a few times, and stops one that would never end. CEL's own cost
// tracker is not used because it takes quadratic time in comprehensions.
const (
	maxSteps = 1_000_000
	maxSize  = 4 << 20
	// bytesPerStep is how much of a long string that it makes counts as one turn.
	bytesPerStep = 64
)

var errCost = fmt.Errorf("the expression costs too much: the limit is %d turns of all, exists, filter and the like, and strings or lists of length %d", maxSteps, maxSize)

// rangeOver stands before the range of every comprehension. It charges the
// evaluation, and gives a map's keys an order that is the same on every run.
func rangeOver(over, h ref.Val) ref.Val {
	ev := h.Value().(*evaluation)
	if table, ok := over.(tableValue); ok {
		over = table.ordered()
	} else if m, ok := over.(traits.Mapper); ok {
		over = orderedMap{m, sortedKeys(m)}
	}
	if sized, ok := over.(traits.Sizer); ok {
		ev.steps += int(sized.Size().(types.Int))
	}
	if ev.steps > maxSteps {
		return types.WrapErr(errCost)
	}
	return over
}

// orderedMap ranges over the given keys of a map.
type orderedMap struct {
	traits.Mapper
	keys []ref.Val
}

func (m orderedMap) Size() ref.Val { return types.Int(len(m.keys)) }

func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(types.DefaultTypeAdapter, m.keys).Iterator()
}

func sortedKeys(m traits.Mapper) []ref.Val {
	var keys []ref.Val
	for it := m.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if comparer, ok := a.(traits.Comparer); ok && a.Type() == b.Type() {
			order, _ := comparer.Compare(b).(types.Int)
			return int(order)
		}
		return cmp.Compare(a.Type().TypeName(), b.Type().TypeName())
	})
	return keys
}

// bounded refuses a string or list that has grown past the limit.
func bounded(v ref.Val) ref.Val {
	size := 0
	switch v := v.(type) {
	case types.String:
		size = len(v)
	case traits.Lister:
		size = int(v.Size().(types.Int))
	}
	if size > maxSize {
		return types.WrapErr(errCost)
	}
	return v
}
