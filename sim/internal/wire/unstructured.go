package wire

import (
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// Members is Kubernetes' ToUnstructured for a pointer to one of its API types, without the members
// that are left out. The map is the caller's own. Where a part of it equals that part of like,
// which may be nil, the two share it. So a new state of an object costs only what has changed.
func Members(object any, like map[string]any, leftOut ...string) map[string]any {
	v := reflect.ValueOf(object).Elem()
	if layout := layouts.get(v.Type(), newLayout)(); layout != nil && shortcut.On() {
		var buffer [16]pair
		pairs, _ := layout.pairs(buffer[:0], v, like, leftOut)
		return mapOf(pairs, len(leftOut))
	}
	members, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	utilruntime.Must(err)
	for _, name := range leftOut {
		delete(members, name)
	}
	return members
}

// converter gives a value's unstructured form, and reports whether that is like itself.
type converter func(v reflect.Value, like any) (converted any, same bool)

var (
	converters byType[converter]
	layouts    byType[*layout]
)

func converterFor(t reflect.Type) func() converter { return converters.get(t, newConverter) }

func newConverter(t reflect.Type) converter {
	switch kind, entry := t.Kind(), value.TypeReflectEntryOf(t); {
	case kind == reflect.Pointer:
		pointee := converterFor(t.Elem())
		return orNil(func(v reflect.Value, like any) (any, bool) { return pointee()(v.Elem(), like) })
	case t == reflect.TypeFor[metav1.Time]():
		return convertTime
	case entry.CanConvertToUnstructured():
		return func(v reflect.Value, like any) (any, bool) {
			converted, err := entry.ToUnstructured(v)
			utilruntime.Must(err)
			return orLike(converted, like)
		}
	case kind == reflect.String:
		return func(v reflect.Value, like any) (any, bool) { return scalar(v.String(), like) }
	case kind == reflect.Bool:
		return func(v reflect.Value, like any) (any, bool) { return scalar(v.Bool(), like) }
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(v reflect.Value, like any) (any, bool) { return scalar(v.Int(), like) }
	case kind == reflect.Struct:
		if l := layouts.get(t, newLayout)(); l != nil {
			return l.convert
		}
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return orNil(sliceConverter(t))
	case t == reflect.TypeFor[map[string]string]():
		return orNil(convertPairs)
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return orNil(mapConverter(t))
	}
	return convertByLibrary
}

func convertByLibrary(v reflect.Value, like any) (any, bool) {
	box, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct{ Value any }{addressed(v)})
	utilruntime.Must(err)
	return orLike(box["Value"], like)
}

func orLike(converted, like any) (any, bool) {
	if Equal(converted, like) {
		return like, true
	}
	return converted, false
}

func orNil(convert converter) converter {
	return func(v reflect.Value, like any) (any, bool) {
		if v.IsNil() {
			return nil, like == nil
		}
		return convert(v, like)
	}
}

func scalar[T string | bool | int64](is T, like any) (any, bool) {
	if was, ok := like.(T); ok && was == is {
		return like, true
	}
	return is, false
}

func convertTime(v reflect.Value, like any) (any, bool) {
	t, ok := addressed(v).(*metav1.Time)
	switch {
	case !ok:
		return convertByLibrary(v, like)
	case t.IsZero():
		return nil, like == nil
	}
	var buffer [32]byte
	text := t.UTC().AppendFormat(buffer[:0], time.RFC3339)
	if was, ok := like.(string); ok && was == string(text) {
		return like, true
	}
	return string(text), false
}

func sliceConverter(t reflect.Type) converter {
	item := converterFor(t.Elem())
	return func(v reflect.Value, like any) (any, bool) {
		was, _ := like.([]any)
		same := was != nil && len(was) == v.Len()
		var buffer [8]any
		items := buffer[:0]
		for i := range v.Len() {
			var old any
			if i < len(was) {
				old = was[i]
			}
			converted, kept := item()(v.Index(i), old)
			items, same = append(items, converted), same && kept
		}
		if same {
			return like, true
		}
		return exactly(items), false
	}
}

// exactly returns a copy with no room to spare, which is not nil.
func exactly[T any](items []T) []T { return append(make([]T, 0, len(items)), items...) }

type pair struct {
	name  string
	value any
}

func mapOf(pairs []pair, room int) map[string]any {
	members := make(map[string]any, len(pairs)+room)
	for _, p := range pairs {
		members[p.name] = p.value
	}
	return members
}

// mapOrLike takes pairs, and whether like has each of them.
func mapOrLike(pairs []pair, within bool, like map[string]any) (any, bool) {
	if within && like != nil && len(like) == len(pairs) {
		return like, true
	}
	return mapOf(pairs, 0), false
}

func convertPairs(v reflect.Value, like any) (any, bool) {
	was, _ := like.(map[string]any)
	var buffer [8]pair
	pairs, within := buffer[:0], true
	for name, text := range v.Interface().(map[string]string) {
		converted, same := scalar(text, was[name])
		pairs, within = append(pairs, pair{name, converted}), within && same
	}
	return mapOrLike(pairs, within, was)
}

func mapConverter(t reflect.Type) converter {
	item := converterFor(t.Elem())
	return func(v reflect.Value, like any) (any, bool) {
		was, _ := like.(map[string]any)
		var buffer [8]pair
		pairs, within := buffer[:0], true
		for at := v.MapRange(); at.Next(); {
			name := at.Key().String()
			old, had := was[name]
			converted, same := item()(at.Value(), old)
			pairs, within = append(pairs, pair{name, converted}), within && had && same
		}
		return mapOrLike(pairs, within, was)
	}
}

// layout converts the structs of one type.
type layout struct {
	slots   []slot
	members []func() converter
}

// newLayout returns nil for a struct with rules of its own.
func newLayout(t reflect.Type) *layout {
	slots, ok := slotsOf(t)
	if !ok || value.TypeReflectEntryOf(t).CanConvertToUnstructured() {
		return nil
	}
	l := &layout{slots: slots}
	for _, s := range slots {
		l.members = append(l.members, converterFor(s.of))
	}
	return l
}

func (l *layout) convert(v reflect.Value, like any) (any, bool) {
	was, _ := like.(map[string]any)
	var buffer [16]pair
	pairs, within := l.pairs(buffer[:0], v, was, nil)
	return mapOrLike(pairs, within, was)
}

func (l *layout) pairs(pairs []pair, v reflect.Value, like map[string]any, leftOut []string) (_ []pair, within bool) {
	within = true
	for i := range l.slots {
		s := &l.slots[i]
		if member, written := s.in(v); written && !slices.Contains(leftOut, s.name) {
			old, had := like[s.name]
			converted, same := l.members[i]()(member, old)
			pairs, within = append(pairs, pair{s.name, converted}), within && had && same
		}
	}
	return pairs, within
}

// Equal is reflect.DeepEqual for decoded JSON.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case nil, string, int64, bool:
		return a == b
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && len(a) == len(b) && (a == nil) == (b == nil) && (Identical(a, b) || equalMembers(a, b))
	case []any:
		b, ok := b.([]any)
		return ok && len(a) == len(b) && (a == nil) == (b == nil) && (len(a) == 0 || &a[0] == &b[0] || slices.EqualFunc(a, b, Equal))
	default:
		return reflect.DeepEqual(a, b)
	}
}

func equalMembers(a, b map[string]any) bool {
	for name, member := range a {
		if other, has := b[name]; !has || !Equal(member, other) {
			return false
		}
	}
	return true
}

// Identical reports whether two maps are one.
func Identical(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}
