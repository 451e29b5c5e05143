//go:build envtest

package conformance

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// mutation changes one place of an object. Each step of its path is a key or an index, and a nil value removes the key.
type mutation struct {
	path  []any
	value any
}

func (m mutation) String() string {
	var path strings.Builder
	for _, step := range m.path {
		if i, is := step.(int); is {
			fmt.Fprintf(&path, "[%d]", i)
		} else {
			fmt.Fprintf(&path, ".%.40s", step)
		}
	}
	return fmt.Sprintf("%s = %.80s", path.String()[1:], text(m.value))
}

// applied returns node with the change, and leaves node itself as it is.
func (m mutation) applied(node any) any {
	if len(m.path) == 0 {
		return m.value
	}
	rest := mutation{m.path[1:], m.value}
	if i, is := m.path[0].(int); is {
		list := slices.Clone(node.([]any))
		list[i] = rest.applied(list[i])
		return list
	}
	key, fields := m.path[0].(string), maps.Clone(node.(map[string]any))
	if fields[key] = rest.applied(fields[key]); fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

// texts and numbers lie on both sides of the usual rules for names, paths, ports and percentages.
var (
	texts   = []any{"", "x", "Not Valid!", "a.b", "../x", "/x", strings.Repeat("a", 70), strings.Repeat("a", 300)}
	numbers = []any{int64(-1), int64(0), int64(2), int64(101), int64(200_000)}
	special = map[reflect.Type][]any{
		reflect.TypeFor[resource.Quantity]():    {"-1", "0", "1500u", "3Ti"},
		reflect.TypeFor[intstr.IntOrString]():   {int64(-1), int64(0), int64(70_000), "x", "Not Valid!", "0%", "150%"},
		reflect.TypeFor[metav1.Time]():          {"2001-01-01T00:00:00Z"},
		reflect.TypeFor[metav1.MicroTime]():     {"2001-01-01T00:00:00.000000Z"},
		reflect.TypeFor[runtime.RawExtension](): {map[string]any{}, "x"},
		reflect.TypeFor[[]byte]():               {"", "eA=="},
	}
)

// mutator lists the mutations of an object, by walking it beside its Go type. So it also reaches each field that the object leaves out.
type mutator struct {
	// words holds the values that the seeds give to each named type of string, which are mostly its valid ones.
	words map[reflect.Type][]any
	// deep says that it goes into the lists and structs of a pod's spec. Pod templates all share those rules.
	deep  bool
	found []mutation
}

func (m *mutator) values(t reflect.Type) []any {
	if given := special[t]; given != nil {
		return given
	}
	switch t.Kind() {
	case reflect.Pointer:
		return m.values(t.Elem())
	case reflect.String:
		if t.Name() != "string" {
			return slices.Concat(texts[:3], m.words[t])
		}
		return texts
	case reflect.Bool:
		return []any{true, false}
	case reflect.Int32, reflect.Int64:
		return numbers
	case reflect.Struct:
		return []any{map[string]any{}}
	}
	var all []any
	for _, item := range m.values(t.Elem())[:min(3, len(m.values(t.Elem())))] {
		if t.Kind() == reflect.Slice {
			all = append(all, []any{item})
		} else {
			all = append(all, map[string]any{"x": item})
		}
	}
	return all
}

func (m *mutator) add(path []any, values ...any) {
	for _, value := range values {
		m.found = append(m.found, mutation{slices.Clone(path), value})
	}
}

func (m *mutator) walk(path []any, t reflect.Type, node any) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	list, isList := node.([]any)
	fields, isMap := node.(map[string]any)
	switch {
	case node == nil || special[t] != nil || !isList && !isMap:
		if t.Kind() == reflect.String && node != nil && !slices.Contains(m.words[t], node) {
			m.words[t] = append(m.words[t], node)
		}
		m.add(path, slices.DeleteFunc(slices.Clone(m.values(t)), func(v any) bool { return reflect.DeepEqual(v, node) })...)
	case isList:
		m.add(path, append(slices.Clone(list), list[0]), append(slices.Clone(list), m.values(t.Elem())[0]))
		for i, item := range list {
			m.walk(append(path, i), t.Elem(), item)
		}
	case t.Kind() == reflect.Map:
		keys := slices.Sorted(maps.Keys(fields))
		for _, key := range texts {
			m.add(append(path, key), fields[keys[0]])
		}
		for _, key := range keys {
			m.member(append(path, key), t.Elem(), fields[key])
		}
	default:
		m.walkStruct(path, t, fields)
	}
}

func (m *mutator) member(path []any, t reflect.Type, node any) {
	if node != nil {
		m.add(path, nil)
	}
	m.walk(path, t, node)
}

func (m *mutator) walkStruct(path []any, t reflect.Type, fields map[string]any) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Type == reflect.TypeFor[metav1.TypeMeta]():
		case name == "":
			m.walkStruct(path, field.Type, fields)
		case t == reflect.TypeFor[metav1.ObjectMeta]() && name != "name" && (len(path) == 1 || name != "labels" && name != "annotations"):
			// The rest of an object's own metadata is checked by Kubernetes' library.
		case t == reflect.TypeFor[corev1.PodSpec]() && !m.deep && name != "restartPolicy" && name != "activeDeadlineSeconds" && name != "nodeSelector" && name != "hostname":
		default:
			m.member(append(path, name), field.Type, fields[name])
		}
	}
}
