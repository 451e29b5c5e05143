package wire

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// Fill decodes into a pointer to a zero value, if a strict decoder would have
// nothing to say. Otherwise it returns false, and the value is zero again.
func Fill(data []byte, into any) bool {
	return shortcut.On() && fill(&scanner{data: data, strict: true}, into)
}

func fill(s *scanner, into any) bool {
	target := reflect.ValueOf(into).Elem()
	if planFor(target.Type()).fill(s, target); !s.finished() {
		target.SetZero()
		return false
	}
	return true
}

// plan is how values of one type are read. Whatever has rules of its own, such as
// an UnmarshalJSON method or a field that hides another, is for Kubernetes' decoder.
type plan struct {
	of   reflect.Type
	once sync.Once
	// read is nil for such a type.
	read func(*scanner, reflect.Value)
}

var plans sync.Map

// planFor leaves the work to the first use, since a type may hold itself.
func planFor(t reflect.Type) *plan {
	p, ok := plans.Load(t)
	if !ok {
		p, _ = plans.LoadOrStore(t, &plan{of: t})
	}
	return p.(*plan)
}

func (p *plan) fill(s *scanner, v reflect.Value) {
	p.once.Do(func() { p.read = reader(p.of) })
	if p.read != nil && s.peek() != 'n' {
		p.read(s, v)
		return
	}
	data, into := s.skip(), v.Addr().Interface()
	if own, ok := into.(json.Unmarshaler); ok && isPlainText(data) {
		if own.UnmarshalJSON(data) != nil {
			s.fail()
		}
	} else if problems, err := kjson.UnmarshalStrict(data, into); err != nil || len(problems) > 0 {
		s.fail()
	}
}

// isPlainText reports whether data is one string, with nothing escaped.
func isPlainText(data []byte) bool {
	s := scanner{data: data}
	_, plain := s.literal()
	return plain && !s.failed && s.at == len(data)
}

func decodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func reader(t reflect.Type) func(*scanner, reflect.Value) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[metav1.ObjectMeta]():
		return func(s *scanner, v reflect.Value) { s.metadata(v.Addr().Interface().(*metav1.ObjectMeta)) }
	case t == reflect.TypeFor[metav1.Time]():
		return func(s *scanner, v reflect.Value) { *v.Addr().Interface().(*metav1.Time) = s.time() }
	case t == reflect.TypeFor[json.Number]() || decodesItself(t):
		return nil
	case kind == reflect.String:
		return func(s *scanner, v reflect.Value) { v.SetString(s.common()) }
	case kind == reflect.Bool:
		return func(s *scanner, v reflect.Value) { v.SetBool(s.boolean()) }
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(s *scanner, v reflect.Value) {
			n := s.integer()
			if v.SetInt(n); v.OverflowInt(n) {
				s.fail()
			}
		}
	case kind == reflect.Struct:
		return structReader(t)
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map, t.Elem().Name() == "" && decodesItself(t.Elem()):
		return nil
	case kind == reflect.Pointer && t.Name() == "":
		pointee := planFor(t.Elem())
		return func(s *scanner, v reflect.Value) {
			v.Set(reflect.New(t.Elem()))
			pointee.fill(s, v.Elem())
		}
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return sliceReader(t)
	case kind == reflect.Map && t.Key().Kind() == reflect.String && !decodesItself(t.Key()):
		return mapReader(t)
	}
	return nil
}

func sliceReader(t reflect.Type) func(*scanner, reflect.Value) {
	item := planFor(t.Elem())
	return func(s *scanner, v reflect.Value) {
		for more := s.open('[', ']'); more; more = s.next(']') {
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			item.fill(s, v.Index(v.Len()-1))
		}
		if v.IsNil() {
			v.Set(reflect.MakeSlice(t, 0, 0))
		}
	}
}

func mapReader(t reflect.Type) func(*scanner, reflect.Value) {
	item := planFor(t.Elem())
	return func(s *scanner, v reflect.Value) {
		v.Set(reflect.MakeMap(t))
		key, value, count := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem(), 0
		for more := s.open('{', '}'); more; more = s.next('}') {
			key.SetString(common(s.key()))
			value.SetZero()
			item.fill(s, value)
			v.SetMapIndex(key, value)
			count++
		}
		if v.Len() != count {
			s.fail()
		}
	}
}

// member is how one slot is read.
type member struct {
	*plan
	index []int
	bit   uint64
}

func structReader(t reflect.Type) func(*scanner, reflect.Value) {
	slots, ok := slotsOf(t)
	if !ok || len(slots) > 64 {
		return nil
	}
	members := map[string]member{}
	for i, s := range slots {
		members[s.name] = member{planFor(s.of), s.index, 1 << i}
	}
	return func(s *scanner, v reflect.Value) {
		var seen uint64
		for more := s.open('{', '}'); more; more = s.next('}') {
			switch m, known := members[string(s.key())]; {
			case known && seen&m.bit == 0:
				seen |= m.bit
				m.fill(s, v.FieldByIndex(m.index))
			case known || s.strict:
				s.fail()
			default:
				s.value()
			}
		}
	}
}
