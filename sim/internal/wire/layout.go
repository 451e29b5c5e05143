package wire

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// slot is a field of a struct, or of one that it embeds, as JSON sees it.
type slot struct {
	name      string
	of        reflect.Type
	index     []int
	omitEmpty bool
	// isZero is nil without omitzero.
	isZero func(reflect.Value) bool
}

var plainTag = regexp.MustCompile(`^[\w$./-]*(,omitempty|,omitzero|,inline|,)*$`)

// slotsOf is not ok unless each field has a name of its own and no special treatment.
func slotsOf(t reflect.Type) (slots []slot, ok bool) {
	ok = addSlots(&slots, t, nil)
	return slots, ok
}

func addSlots(slots *[]slot, t reflect.Type, within []int) bool {
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, _, _ := strings.Cut(tag, ",")
		index := slices.Concat(within, f.Index)
		switch {
		case tag == "-" || !f.IsExported() && !f.Anonymous:
		case !f.IsExported() || !plainTag.MatchString(tag) || f.Type.Name() == "" && decodesItself(f.Type):
			return false
		case f.Anonymous && name == "":
			if f.Type.Kind() != reflect.Struct || !addSlots(slots, f.Type, index) {
				return false
			}
		default:
			added := slot{name: cmp.Or(name, f.Name), of: f.Type, index: index, omitEmpty: strings.Contains(tag, ",omitempty")}
			if strings.Contains(tag, ",omitzero") {
				added.isZero = value.OmitZeroFunc(f.Type)
			}
			if slices.ContainsFunc(*slots, func(s slot) bool { return s.name == added.name }) {
				return false
			}
			*slots = append(*slots, added)
		}
	}
	return true
}

// in returns the field, and whether it is written.
func (s *slot) in(v reflect.Value) (reflect.Value, bool) {
	for _, i := range s.index {
		v = v.Field(i)
	}
	return v, (!s.omitEmpty || !isEmpty(v)) && (s.isZero == nil || !s.isZero(v))
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return v.IsNil()
	case reflect.String, reflect.Slice, reflect.Map, reflect.Array:
		return v.Len() == 0
	case reflect.Struct, reflect.Func, reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return false
	default:
		return v.IsZero()
	}
}

// byType holds a function for each type. It makes each at its first use, since a type may hold itself.
type byType[F any] struct{ known sync.Map }

func (b *byType[F]) get(t reflect.Type, build func(reflect.Type) F) func() F {
	f, ok := b.known.Load(t)
	if !ok {
		f, _ = b.known.LoadOrStore(t, (&once[F]{of: t, build: build}).get)
	}
	return f.(func() F)
}

type once[F any] struct {
	sync.Once
	of    reflect.Type
	build func(reflect.Type) F
	made  F
}

func (o *once[F]) get() F {
	o.Do(func() { o.made = o.build(o.of) })
	return o.made
}
