package apiserver

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

const (
	// shapeLimit keeps large writes out of ownerships.
	shapeLimit = 4096
	// anyOwner stands for the UID of a new child's owner, which is part of its field set.
	anyOwner  = "any-owner"
	ownerPath = `"f:ownerReferences":{".":{},"k:{\"uid\":\"`
)

// ownerships holds outcomes by the shape of their writes, which is alike for most objects of a kind.
var ownerships = lru.New(1024)

var shapes = sync.Pool{New: func() any { return new(shape) }}

type shapeKey struct {
	kind  *kindVersion
	shape string
}

// recall is work, but done once for all writes of one shape.
func (w fieldWrite) recall() (ownership, error) {
	uid := w.hideOwner()
	buffer := shapes.Get().(*shape)
	defer shapes.Put(buffer)
	s := (*buffer)[:0].text(w.writer.Subresource)
	for _, e := range w.entries {
		s = strconv.AppendBool(s, sameManager(e, w.writer))
		s = appendText(s, e.FieldsV1.GetRawBytes())
	}
	s, _ = s.change(w.before.metadata, w.after.metadata)
	s, _ = s.change(w.before.content, w.after.content)
	*buffer = s
	key := shapeKey{w.kind, string(s)}
	known, ok := ownerships.Get(key)
	owned, _ := known.(ownership)
	if !ok {
		var err error
		if owned, err = w.work(); err != nil {
			return ownership{}, err
		}
		if len(s) <= shapeLimit {
			ownerships.Add(key, owned)
		}
	}
	if uid != "" && owned.fields[0] != nil {
		owned.fields = []*metav1.FieldsV1{metav1.NewFieldsV1(strings.Replace(owned.fields[0].GetRawString(), ownerPath+anyOwner, ownerPath+uid, 1))}
	}
	return owned, nil
}

// hideOwner replaces the UID and name of a new object's one owner, and returns the UID.
func (w fieldWrite) hideOwner() string {
	owners, _ := w.after.metadata["ownerReferences"].([]any)
	if len(owners) != 1 || len(w.entries) != 1 || w.entries[0].FieldsV1.GetRawString() != "{}" || len(w.before.metadata) > 0 {
		return ""
	}
	owner := owners[0].(Object)
	uid := owner["uid"].(string)
	if uid == "" || strings.Trim(uid, "0123456789abcdef-") != "" {
		return "" // it might need escaping
	}
	owner["uid"], owner["name"] = anyOwner, anyOwner
	return uid
}

// shape describes a change without the values that cannot matter to ownership:
// those that stay, and scalars outside lists. In a list any value may be a key.
type shape []byte

func (s shape) text(text string) shape { return appendText(s, text) }

func appendText[T string | []byte](s shape, text T) shape {
	return append(append(strconv.AppendInt(s, int64(len(text)), 10), ':'), text...)
}

// change also reports whether the two are equal.
func (s shape) change(before, after any) (shape, bool) {
	was, wasMap := before.(Object)
	is, isMap := after.(Object)
	if !wasMap || !isMap {
		if wire.Equal(before, after) {
			return append(s, '='), true
		}
		exact := reflect.TypeOf(before) != reflect.TypeOf(after) // 1 and 1.0 are equal
		return append(s, '~').value(before, exact).value(after, exact), false
	}
	if wire.Identical(was, is) {
		return append(s, '='), true
	}
	start, equal := len(s), true
	s = append(s, '(')
	var buffer [16]string
	for _, name := range sortedNames(buffer[:0], was, is) {
		old, had := was[name]
		value, has := is[name]
		same := false
		switch s = s.text(name); {
		case !had:
			s = append(s, '+').value(value, false)
		case !has:
			s = append(s, '-').value(old, false)
		default:
			s, same = s.change(old, value)
		}
		equal = equal && same
	}
	if equal {
		return append(s[:start], '='), true
	}
	return append(s, ')'), false
}

func (s shape) value(value any, exact bool) shape {
	switch v := value.(type) {
	case Object:
		s = append(s, '{')
		var buffer [16]string
		for _, name := range sortedNames(buffer[:0], v, nil) {
			s = s.text(name).value(v[name], exact)
		}
		return append(s, '}')
	case []any:
		s = append(s, '[')
		for _, item := range v {
			s = s.value(item, true)
		}
		return append(s, ']')
	case string:
		if !exact {
			v = ""
		}
		return append(s, 's').text(v)
	case int64:
		if !exact {
			v = 0
		}
		return append(strconv.AppendInt(append(s, 'i'), v, 10), ';')
	case bool:
		return strconv.AppendBool(append(s, 'b'), v)
	default:
		return fmt.Appendf(s, "?%T %[1]v;", v)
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
