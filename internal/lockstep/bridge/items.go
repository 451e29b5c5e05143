//go:build ctrlsim_bridge

package bridge

import (
	"fmt"
	"reflect"
	"strings"
)

// nameOf names an item of a work queue, or an object. The name holds no address.
func nameOf(item any) (namespace, name string) {
	type object interface {
		GetNamespace() string
		GetName() string
	}
	value := reflect.ValueOf(item)
	if o, ok := item.(object); ok && (value.Kind() != reflect.Pointer || !value.IsNil()) {
		return o.GetNamespace(), o.GetName()
	}
	if !isKey(item) {
		return "", typeName(item)
	}
	// A reconcile.Request wraps its name, and cache.ObjectName is one.
	for value.Kind() == reflect.Struct && value.NumField() == 1 {
		value = value.Field(0)
	}
	if value.Kind() == reflect.Struct && value.NumField() == 2 {
		if namespace, name := value.FieldByName("Namespace"), value.FieldByName("Name"); namespace.Kind() == reflect.String && name.Kind() == reflect.String {
			return namespace.String(), name.String()
		}
	}
	text := fmt.Sprint(item)
	if namespace, name, ok := strings.Cut(text, "/"); ok && value.Kind() == reflect.String {
		return namespace, name
	}
	return "", text
}

func typeName(item any) string {
	t := reflect.TypeOf(item)
	if t == nil {
		return "nil"
	} else if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Name()
}

// isKey reports whether an item is a plain value, which names work. One that
// holds a pointer is the work itself, such as an event, and must not be repeated.
func isKey(item any) bool { return item != nil && isPlain(reflect.TypeOf(item)) }

func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if !isPlain(t.Field(i).Type) {
				return false
			}
		}
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Pointer, reflect.Interface, reflect.Chan, reflect.UnsafePointer:
		return false
	}
	return true
}
