package apiserver

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"k8s.io/utils/lru"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

const (
	// shapeLimit keeps large writes out of ownerships.
	shapeLimit = 4096
	// mostNumbered bounds the texts of one shape that are known by their number.
	mostNumbered = 64
)

// ownerships holds outcomes by the shape of their writes, which is alike for most objects of a kind.
var ownerships = lru.New(1024)

var shapes = sync.Pool{New: func() any { return new(shape) }}

type shapeKey struct {
	kind  *kindVersion
	shape string
}

// recall is work, but done once for all writes of one shape. No field set of its outcome is asItWas.
func (w fieldWrite) recall() (ownership, error) {
	s := shapes.Get().(*shape)
	defer shapes.Put(s)
	s.bytes, s.seen, s.keys = s.bytes[:0], s.seen[:0], w.kind.listKeys()
	owner := w.hideNewOwner()
	s.text(w.writer.Subresource)
	s.change(w.before.metadata, w.after.metadata)
	s.change(w.before.content, w.after.content)
	if owner == "" && w.leavesOwnerAlone(s.bytes) {
		owner = hiddenOwner(w.owner)
	}
	for _, e := range w.entries {
		before, after, hides := owner.cut(e.FieldsV1.GetRawBytes())
		s.bytes = strconv.AppendBool(strconv.AppendBool(s.bytes, sameManager(e, w.writer)), hides)
		s.bytes = appendText(appendText(s.bytes, before), after)
	}
	key := shapeKey{w.kind, string(s.bytes)}
	known, ok := ownerships.Get(key)
	owned, _ := known.(ownership)
	if !ok {
		var err error
		if owned, err = owner.hideIn(w).work(); err != nil {
			return ownership{}, err
		}
		if len(s.bytes) <= shapeLimit {
			ownerships.Add(key, owned)
		}
	}
	owned.fields = slices.Clone(owned.fields)
	for i, set := range owned.fields {
		if set == asItWas {
			owned.fields[i] = w.entries[i].FieldsV1
		} else if set != nil {
			owned.fields[i] = owner.showIn(set)
		}
	}
	return owned, nil
}

// shape describes a change without what cannot matter to ownership: the values that stay, and
// the scalars outside lists. Within a list, a key is part of a field's path. Of any other text
// there, such as the time of a condition, it matters only which others it equals.
type shape struct {
	bytes []byte
	// keys has the names of all fields that are the key of some list. If it is nil, any may be.
	keys map[string]bool
	// seen has the texts that have been given a number.
	seen []string
}

// detail is how much of a scalar a shape holds.
type detail int

const (
	onlyType detail = iota
	numbered
	exact
)

func appendText[T string | []byte](to []byte, text T) []byte {
	return append(append(strconv.AppendInt(to, int64(len(text)), 10), ':'), text...)
}

func (s *shape) text(text string) { s.bytes = appendText(s.bytes, text) }

func (s *shape) mark(c byte) *shape {
	s.bytes = append(s.bytes, c)
	return s
}

// change also reports whether the two are equal.
func (s *shape) change(before, after any) (equal bool) {
	was, wasMap := before.(Object)
	is, isMap := after.(Object)
	if wasMap && isMap && !wire.Identical(was, is) {
		return s.changeOfMembers(was, is)
	}
	if wire.Equal(before, after) {
		s.mark('=')
		return true
	}
	kept := onlyType
	if reflect.TypeOf(before) != reflect.TypeOf(after) {
		kept = exact // 1 and 1.0 are equal
	}
	s.mark('~').value(before, kept)
	s.value(after, kept)
	return false
}

func (s *shape) changeOfMembers(was, is Object) (equal bool) {
	start, equal := len(s.bytes), true
	s.mark('(')
	var buffer [16]string
	for _, name := range sortedNames(buffer[:0], was, is) {
		old, had := was[name]
		value, has := is[name]
		same := false
		switch s.text(name); {
		case !had:
			s.mark('+').value(value, onlyType)
		case !has:
			s.mark('-').value(old, onlyType)
		default:
			same = s.change(old, value)
		}
		equal = equal && same
	}
	if s.mark(')'); equal {
		s.bytes = append(s.bytes[:start], '=')
	}
	return equal
}

func (s *shape) value(value any, kept detail) {
	switch v := value.(type) {
	case Object:
		s.members(v, kept)
	case []any:
		s.mark('[')
		for _, item := range v {
			if _, isMap := item.(Object); isMap && s.keys != nil {
				s.value(item, max(kept, numbered))
			} else {
				s.value(item, exact)
			}
		}
		s.mark(']')
	case string:
		s.textValue(v, kept)
	case int64:
		if kept == onlyType {
			v = 0
		}
		s.bytes = append(strconv.AppendInt(s.mark('i').bytes, v, 10), ';')
	case bool:
		s.bytes = strconv.AppendBool(s.mark('b').bytes, v)
	default:
		s.bytes = fmt.Appendf(s.bytes, "?%T %[1]v;", v)
	}
}

func (s *shape) members(members Object, kept detail) {
	s.mark('{')
	var buffer [16]string
	for _, name := range sortedNames(buffer[:0], members, nil) {
		if s.text(name); kept == numbered && s.keys[name] {
			s.value(members[name], exact)
		} else {
			s.value(members[name], kept)
		}
	}
	s.mark('}')
}

func (s *shape) textValue(text string, kept detail) {
	switch kept {
	case onlyType:
		text = ""
	case numbered:
		if len(s.seen) < mostNumbered && !slices.Contains(s.seen, text) {
			s.seen = append(s.seen, text)
		}
		if number := slices.Index(s.seen, text); number >= 0 {
			s.mark('#').mark(byte(number))
			return
		}
	}
	s.mark('s').text(text)
}

// listKeys returns what a shape takes for keys.
func (kv *kindVersion) listKeys() map[string]bool {
	kv.keysOnce.Do(func() {
		if kind, err := kv.mergeType(); err == nil {
			kv.keys = map[string]bool{}
			for _, named := range kind.Schema().Types {
				addListKeys(kv.keys, named.Atom)
			}
		}
	})
	return kv.keys
}

func addListKeys(keys map[string]bool, atom smdschema.Atom) {
	if list := atom.List; list != nil {
		for _, key := range list.Keys {
			keys[key] = true
		}
		addListKeys(keys, list.ElementType.Inlined)
	}
	if m := atom.Map; m != nil {
		for _, field := range m.Fields {
			addListKeys(keys, field.Type.Inlined)
		}
		addListKeys(keys, m.ElementType.Inlined)
	}
}

func sortedNames(names []string, a, b Object) []string {
	for _, m := range [...]Object{a, b} {
		for name := range m {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
