package scenario

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// settings is a map of the file, which may be absent, and the key that it stands under.
type settings struct {
	node *Node
	name string
}

// SettingsAt returns the settings under a key of n.
func SettingsAt(n *Node, key string) Settings { return settings{n.Get(key), key} }

func (s settings) Given() (input.Pos, bool) {
	if len(entries(s.node)) == 0 {
		return input.Pos{}, false
	}
	return s.node.Entries[0].Key.Pos, true
}

func (s settings) Decode(into any) error {
	v := reflect.ValueOf(into)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("cannot decode %s into %T: it takes a pointer", s.name, into)
	}
	if _, given := s.Given(); !given {
		return nil
	}
	return decode(s.node, v.Elem(), s.name)
}

// decode works like encoding/json, with lines in its errors, and with
// durations. The type of v says what a plain scalar is, so `no` can be text.
func decode(n *Node, v reflect.Value, path string) error {
	switch {
	case n.Kind == yamldoc.Null:
		v.SetZero()
		return nil
	case v.Kind() == reflect.Pointer:
		// A fresh copy, since what it points at may be a default that others share.
		fresh := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		v.Set(fresh)
		return decode(n, fresh.Elem(), path)
	case decodesItself(v):
	case v.Kind() == reflect.Struct && n.Kind == yamldoc.Map:
		return decodeStruct(n, v, path)
	case v.Kind() == reflect.Map && n.Kind == yamldoc.Map:
		return decodeMap(n, v, path)
	case n.Kind == yamldoc.List && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array && v.Len() == len(n.Items)):
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
		}
		for i, item := range n.Items {
			if err := decode(item, v.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := decodeLeaf(n, v); err != nil {
		return n.Pos.Errorf("%s: %w", path, err)
	}
	return nil
}

func decodesItself(v reflect.Value) bool {
	switch v.Addr().Interface().(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler:
		return true
	}
	return false
}

func decodeStruct(n *Node, v reflect.Value, path string) error {
	members := membersOf(v.Type())
	for _, e := range n.Entries {
		i := slices.IndexFunc(members, func(m member) bool {
			return m.name == e.Key.Text || !m.tagged && strings.EqualFold(m.name, e.Key.Text)
		})
		if i < 0 {
			all := make([]string, len(members))
			for i, m := range members {
				all[i] = m.name
			}
			return e.Key.Pos.Errorf("%s: %s", path, input.Unknown("key", e.Key.Text, all))
		}
		field := v
		for _, step := range members[i].index {
			if field.Kind() == reflect.Pointer {
				if field.IsNil() {
					field.Set(reflect.New(field.Type().Elem()))
				}
				field = field.Elem()
			}
			field = field.Field(step)
		}
		if err := decode(e.Value, field, path+"."+e.Key.Text); err != nil {
			return err
		}
	}
	return nil
}

// member is a struct's field under its JSON name.
type member struct {
	name   string
	tagged bool
	index  []int
}

// membersOf lists a struct's own fields before those of the structs that it embeds.
func membersOf(t reflect.Type) []member {
	var own, embedded []member
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer && f.IsExported() {
			inner = inner.Elem()
		}
		switch {
		case name == "" && f.Anonymous && inner.Kind() == reflect.Struct && inner != t:
			for _, m := range membersOf(inner) {
				embedded = append(embedded, member{m.name, m.tagged, slices.Concat(f.Index, m.index)})
			}
		case name == "-" || !f.IsExported():
		case name == "":
			own = append(own, member{strings.ToLower(f.Name[:1]) + f.Name[1:], false, f.Index})
		default:
			own = append(own, member{name, true, f.Index})
		}
	}
	return append(own, embedded...)
}

func decodeMap(n *Node, v reflect.Value, path string) error {
	merged := reflect.MakeMap(v.Type())
	for k, old := range v.Seq2() {
		merged.SetMapIndex(k, old)
	}
	for _, e := range n.Entries {
		k, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		key := *e.Key
		if k.Kind() != reflect.String {
			key.Kind = yamldoc.Plain // JSON has only quoted keys
		}
		if err := decode(&key, k, path); err != nil {
			return err
		}
		if old := merged.MapIndex(k); old.IsValid() {
			value.Set(old)
		}
		if err := decode(e.Value, value, path+"."+e.Key.Text); err != nil {
			return err
		}
		if e.Value.Kind == yamldoc.Null {
			value = reflect.Value{}
		}
		merged.SetMapIndex(k, value)
	}
	v.Set(merged)
	return nil
}

func decodeLeaf(n *Node, v reflect.Value) (err error) {
	switch into := v.Addr().Interface().(type) {
	case *metav1.Duration:
		return decodeLeaf(n, reflect.ValueOf(&into.Duration).Elem())
	case *time.Duration:
		if !n.Scalar() {
			return mismatch("a duration", n)
		}
		*into, err = duration.Parse(n.Text)
		return err
	case json.Unmarshaler, *any, *[]byte:
		return throughJSON(n, into)
	case encoding.TextUnmarshaler:
		if !n.Scalar() {
			return mismatch("text", n)
		}
		return into.UnmarshalText([]byte(n.Text))
	}
	switch {
	case v.Kind() == reflect.String && n.Scalar():
		v.SetString(n.Text)
	case v.Kind() == reflect.Bool:
		var b bool
		b, err = parseBool(n)
		v.SetBool(b)
	case v.CanFloat():
		var f float64
		f, err = parseNumber(n)
		v.SetFloat(f)
	case v.CanInt(), v.CanUint():
		var i int64
		if i, err = parseInteger(n); err == nil && json.Unmarshal(strconv.AppendInt(nil, i, 10), v.Addr().Interface()) != nil {
			err = fmt.Errorf("%d does not fit in a Go %s", i, v.Kind())
		}
	case v.Kind() == reflect.String:
		err = mismatch("text", n)
	case v.Kind() == reflect.Struct, v.Kind() == reflect.Map:
		err = mismatch("a map", n)
	case v.Kind() == reflect.Slice:
		err = mismatch("a list", n)
	default:
		err = fmt.Errorf("a Go %s cannot hold %s", v.Type(), n.Describe())
	}
	return err
}

func throughJSON(n *Node, into any) error {
	value, err := openValue(n)
	if err != nil {
		return err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// openValue gives n where no type says how to read it: as a param, but with
// nulls, and with durations left as text.
func openValue(n *Node) (any, error) {
	var err error
	switch n.Kind {
	case yamldoc.Null:
		return nil, nil
	case yamldoc.List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			if list[i], err = openValue(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case yamldoc.Map:
		object := map[string]any{}
		for _, e := range n.Entries {
			if object[e.Key.Text], err = openValue(e.Value); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	if duration.Is(n.Text) {
		return n.Text, nil
	}
	v, _, err := typed(n)
	if err != nil {
		return nil, n.Pos.Errorf("%w", err)
	}
	return v, nil
}
