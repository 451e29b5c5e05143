// Package design finds the flawed design that a scenario's config names.
package design

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim"
)

// Choose returns the design of that name; with no name, one that replaces
// nothing. An unknown name is bad input.
func Choose[Parts any](name string, designs map[string]func(*Parts)) (func(*Parts), error) {
	switch {
	case name == "":
		return func(*Parts) {}, nil
	case designs[name] == nil:
		known := strings.Join(slices.Sorted(maps.Keys(designs)), ", ")
		return nil, fmt.Errorf("%w: config: unknown design %q (there are %s)", sim.ErrBadInput, name, known)
	}
	return designs[name], nil
}
