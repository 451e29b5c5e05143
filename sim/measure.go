package sim

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Measure is a number that follows the main cluster's objects, for what a scenario's
// own measures say badly.
type Measure interface {
	// Observe sees each change of each object, in order. Before is nil for a
	// creation and after for a deletion. Neither may be modified.
	Observe(before, after *unstructured.Unstructured) error
	// Value gives the present number. It is called after each change.
	Value() float64
}
