// Package builtin owns what is particular to each built-in kind: its defaults,
// its first status, what may not change, and what a real server refuses. The
// real rules cannot be imported, so these model them, and the conformance suite
// holds them to a real kube-apiserver.
package builtin

import (
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Rules are the rules of one kind, on its Go type. A nil func does nothing, and
// old is nil on create.
type Rules struct {
	// Default runs after each decode, as a scheme's defaulter and the
	// conversion to the server's own types do.
	Default func(obj runtime.Object)
	// Prepare runs on a write to the main resource, before Validate. It does
	// what admission and the kind's storage do: it sets the first status and
	// gives out cluster IPs. The object has its name and UID by then. The error
	// is a *errors.StatusError.
	Prepare func(obj, old runtime.Object, cluster Cluster) error
	// PrepareStatus runs on a write to the status subresource, before ValidateStatus.
	PrepareStatus func(obj, old runtime.Object)
	// Validate checks a write to the main resource, apart from its ObjectMeta.
	Validate func(obj, old runtime.Object) field.ErrorList
	// ValidateStatus checks a write to the status subresource.
	ValidateStatus func(obj, old runtime.Object) field.ErrorList
	// ValidateProgress checks that a status follows from the one before. A scenario need not keep to it.
	ValidateProgress func(obj, old runtime.Object) field.ErrorList
	// Name checks a name. It is never nil.
	Name validation.ValidateNameFunc
	// Generation says whether an update raises the generation. It is nil for a
	// kind that has none.
	Generation func(obj, old runtime.Object) bool
	// Fields returns what field selectors may ask, beyond name and namespace.
	Fields func(obj map[string]any) fields.Set
	// Grace returns the seconds that a deletion waits. It is nil for a kind
	// that is deleted at once.
	Grace func(obj runtime.Object, asked *int64) int64

	// Unvalidated says that what a real server refuses is not modelled, so no object may be taken.
	Unvalidated bool
	// CreateOnUpdate lets an update create an absent object.
	CreateOnUpdate bool
	// UnconditionalUpdate lets an update go without a resourceVersion.
	UnconditionalUpdate bool
	// ReturnDeleted answers a deletion with the object instead of a Status.
	ReturnDeleted bool
	// NoDeleteCollection says that the kind lacks that verb.
	NoDeleteCollection bool
}

// Cluster is the rest of the cluster, as Prepare sees it. Its objects must not be modified.
type Cluster interface {
	// Get returns nil for an absent object.
	Get(gr schema.GroupResource, namespace, name string) map[string]any
	// List is sorted; the empty namespace stands for all.
	List(gr schema.GroupResource, namespace string) []map[string]any
	// Next counts up from 1, apart for each counter.
	Next(counter string) int64
}
