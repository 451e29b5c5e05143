package suite

import (
	"maps"
	"reflect"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/funcid"
	"github.com/ctrlsim/ctrlsim/sim"
)

// inChildren holds the systems that a child process has. It is set before any test runs.
var inChildren []sim.System

// Serve lets the cases of these systems have a process each. In such a process
// it makes the run and exits.
func Serve(systems ...sim.System) {
	supervise.Serve(systems...)
	inChildren = nil
	for _, s := range systems {
		s.Services, s.Measures = maps.Clone(s.Services), maps.Clone(s.Measures)
		inChildren = append(inChildren, s)
	}
}

// served reports whether a child would run this very system. A child finds its
// system by name, so a changed copy would pass on the strength of the original.
func served(s sim.System) bool {
	i := slices.IndexFunc(inChildren, func(other sim.System) bool { return other.Name == s.Name })
	return i >= 0 && same(reflect.ValueOf(s), reflect.ValueOf(inChildren[i]))
}

// same compares the fields of a System.
func same(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			if !same(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Map:
		for key, value := range a.Seq2() {
			if other := b.MapIndex(key); !other.IsValid() || !same(value, other) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Func:
		return funcid.Closure(a) == funcid.Closure(b)
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}
