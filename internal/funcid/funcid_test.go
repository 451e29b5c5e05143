package funcid

import (
	"reflect"
	"strings"
	"testing"
)

// repeater is small enough to be inlined.
func repeater(n int) func() string { return func() string { return strings.Repeat("x", n) } }

func TestSourceIsWhereAFunctionIsWritten(t *testing.T) {
	if a, b := Source(repeater(1)), Source(repeater(2)); a != b {
		t.Errorf("one literal is both %s and %s, so System.Init would run twice", a, b)
	}
	seen := map[string]bool{}
	for _, f := range []func() string{repeater(1), func() string { return t.Name() }, t.Name, t.TempDir} {
		if seen[Source(f)] {
			t.Errorf("two functions are %s, so a System.Init would be skipped", Source(f))
		}
		seen[Source(f)] = true
	}
}

func TestClosureTellsCapturedVariablesApart(t *testing.T) {
	var made []func() string
	for n := range 2 {
		made = append(made, repeater(n))
	}
	first, second, copied := Closure(reflect.ValueOf(made[0])), Closure(reflect.ValueOf(made[1])), Closure(reflect.ValueOf(made).Index(0))
	if first == second || first != copied {
		t.Errorf("two closures are at %p and %p, and a copy of the first at %p, so simtest would mistake one System for another", first, second, copied)
	}
}
