//go:build ctrlsim_bridge

package bridge

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// A registry is one of the program's Prometheus registries.
type registry struct {
	// describe lists each metric's name, its constant labels, and the value that has its variable ones.
	describe func(each func(name string, constant []string, variable any))
	gather   func(wanted func(name string) bool, each func(name string, labels map[string]string, value float64, cumulative bool))
}

var (
	registries      []registry
	knownRegistries = map[any]bool{}
)

// Registry makes a registry known, if it is not yet.
func Registry(identity any, describe func(func(string, []string, any)), gather func(func(string) bool, func(string, map[string]string, float64, bool))) {
	if !knownRegistries[identity] {
		knownRegistries[identity] = true
		registries = append(registries, registry{describe, gather})
	}
}

func gather(names []string) []wire.Series {
	wanted := func(family string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			rest, ok := strings.CutPrefix(name, family)
			return ok && (rest == "" || rest == "_count" || rest == "_sum")
		})
	}
	var all []wire.Series
	seen := map[string]bool{} // a collector may be in two registries
	for _, r := range registries {
		r.gather(wanted, func(name string, labels map[string]string, value float64, cumulative bool) {
			if key := fmt.Sprintf("%s%q", name, labels); slices.Contains(names, name) && !seen[key] {
				seen[key] = true
				all = append(all, wire.Series{Name: name, Labels: labels, Value: value, Cumulative: cumulative})
			}
		})
	}
	return all
}

func described() map[string][]string {
	all := map[string][]string{}
	add := func(name string, keys []string) {
		all[name] = slices.Compact(slices.Sorted(slices.Values(append(keys, all[name]...))))
	}
	for _, r := range registries {
		r.describe(func(name string, constant []string, variable any) {
			add(name, append(constant, labelNames(reflect.ValueOf(variable))...))
		})
		// A collector need not describe its metrics, and then only they can tell.
		r.gather(func(string) bool { return false }, func(name string, labels map[string]string, _ float64, _ bool) {
			add(name, slices.Collect(maps.Keys(labels)))
		})
	}
	return all
}

// labelNames finds the strings in a Desc's variable labels, whose type differs among versions.
func labelNames(value reflect.Value) (names []string) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.String:
		return []string{value.String()}
	case reflect.Slice:
		for i := range value.Len() {
			names = append(names, labelNames(value.Index(i))...)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			names = append(names, labelNames(value.Field(i))...)
		}
	}
	return names
}
