package wire

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// writer prints the values of one type as encoding/json does.
type writer func(printer, reflect.Value) printer

var writers byType[writer]

func writerFor(t reflect.Type) func() writer { return writers.get(t, newWriter) }

func newWriter(t reflect.Type) writer {
	switch kind, pointer := t.Kind(), reflect.PointerTo(t); {
	case t == reflect.TypeFor[metav1.ObjectMeta]():
		return inPlace(printer.metadata)
	case t == reflect.TypeFor[metav1.Time]():
		return inPlace(printer.timestamp)
	case t == reflect.TypeFor[any]():
		return func(p printer, v reflect.Value) printer { return p.value(v.Interface()) }
	case kind == reflect.Pointer && t.Name() == "":
		return pointerWriter(t)
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()):
		return writeMarshaler
	case t == reflect.TypeFor[json.Number]() || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case kind == reflect.String:
		return func(p printer, v reflect.Value) printer { return p.text(v.String()) }
	case kind == reflect.Bool:
		return func(p printer, v reflect.Value) printer { return strconv.AppendBool(p, v.Bool()) }
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(p printer, v reflect.Value) printer { return strconv.AppendInt(p, v.Int(), 10) }
	case kind == reflect.Struct:
		return structWriter(t)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return sliceWriter(t)
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return mapWriter(t)
	}
	return writeByLibrary
}

// addressed keeps the methods that only a value's address has, where it has one.
func addressed(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	return v.Interface()
}

func writeByLibrary(p printer, v reflect.Value) printer { return p.byLibrary(addressed(v)) }

func inPlace[T any](write func(printer, *T) printer) writer {
	return func(p printer, v reflect.Value) printer {
		if !v.CanAddr() {
			return writeByLibrary(p, v)
		}
		return write(p, v.Addr().Interface().(*T))
	}
}

func writeMarshaler(p printer, v reflect.Value) printer {
	marshaler, ok := addressed(v).(json.Marshaler)
	if !ok {
		return writeByLibrary(p, v)
	}
	data, err := marshaler.MarshalJSON()
	utilruntime.Must(err)
	if isPlainText(data) && !anyRespelled(data) {
		return append(p, data...)
	}
	return p.byLibrary(append(json.RawMessage{}, data...))
}

func pointerWriter(t reflect.Type) writer {
	pointee := writerFor(t.Elem())
	return func(p printer, v reflect.Value) printer {
		if v.IsNil() {
			return p.raw("null")
		}
		return pointee()(p, v.Elem())
	}
}

func structWriter(t reflect.Type) writer {
	slots, ok := slotsOf(t)
	if !ok {
		return writeByLibrary
	}
	keys, members := make([]string, len(slots)), make([]func() writer, len(slots))
	for i, s := range slots {
		keys[i], members[i] = `"`+s.name+`":`, writerFor(s.of)
	}
	return func(p printer, v reflect.Value) printer {
		p = p.raw("{")
		for i := range slots {
			if member, written := slots[i].in(v); written {
				p = members[i]()(p.item().raw(keys[i]), member)
			}
		}
		return p.raw("}")
	}
}

func sliceWriter(t reflect.Type) writer {
	item := writerFor(t.Elem())
	return func(p printer, v reflect.Value) printer {
		if v.IsNil() {
			return p.raw("null")
		}
		p = p.raw("[")
		for i := range v.Len() {
			p = item()(p.item(), v.Index(i))
		}
		return p.raw("]")
	}
}

func mapWriter(t reflect.Type) writer {
	item := writerFor(t.Elem())
	return func(p printer, v reflect.Value) printer {
		if v.IsNil() {
			return p.raw("null")
		}
		if pairs, ok := v.Interface().(map[string]string); ok {
			return writeMap(p, pairs, printer.text)
		}
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		p = p.raw("{")
		for _, key := range keys {
			p = item()(p.key(key.String()), v.MapIndex(key))
		}
		return p.raw("}")
	}
}
