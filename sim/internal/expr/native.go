package expr

import (
	"errors"
	"fmt"
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	kubecel "k8s.io/apiserver/pkg/cel"
)

// native turns a CEL value into the Go value that a scenario file could hold.
// It shares nothing with its argument.
func native(value ref.Val) (any, error) { return new(copier).value(value) }

// copier counts what it copies, since a CEL list can hold one large value many times at no cost.
type copier struct{ values int }

func (c *copier) value(value ref.Val) (any, error) {
	if c.values++; c.values > maxSteps {
		return nil, errCost
	}
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.String, types.Duration, types.Timestamp:
		return v.Value(), nil
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return nil, fmt.Errorf("the result is %v, which is not a number that can be used", float64(v))
		}
		return float64(v), nil
	case types.Uint:
		return c.value(v.ConvertToType(types.IntType))
	case kubecel.Quantity:
		return v.String(), nil
	case *types.Err:
		return nil, v
	case *types.Optional:
		if !v.HasValue() {
			return nil, errors.New("the optional has no value; give it a default with .orValue(...)")
		}
		return c.value(v.GetValue())
	case traits.Lister:
		list := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			item, err := c.value(it.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	case traits.Mapper:
		return c.object(v)
	default:
		return nil, fmt.Errorf("a value of type %s cannot be used here", value.Type().TypeName())
	}
}

func (c *copier) object(m traits.Mapper) (map[string]any, error) {
	result := map[string]any{}
	// The keys of a param or an object are strings already, and sorting them as CEL values is slow.
	if plain, ok := m.Value().(map[string]any); ok {
		for name, value := range plain {
			var err error
			if result[name], err = c.value(types.DefaultTypeAdapter.NativeToValue(value)); err != nil {
				return nil, err
			}
		}
		return result, nil
	}
	for _, key := range sortedKeys(m) {
		name, ok := key.(types.String)
		if !ok {
			return nil, fmt.Errorf("the keys of a map must be strings here, and %v is not", key)
		}
		item, err := c.value(m.Get(key))
		if err != nil {
			return nil, err
		}
		result[string(name)] = item
	}
	return result, nil
}
