// Package builtin owns what is particular to each built-in kind: its defaults,
// its first status, what may not change, and what a real server refuses. The
// real rules cannot be imported, so these model them, and the conformance suite
// holds them to a real kube-apiserver.
package builtin

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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
	// ValidateProgress checks the rest of a status, and that it follows from the one before. A scenario need not keep to it.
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

// lookUp returns a stored object in its Go form, or nil. The resource is
// written as kubectl takes it: "storageclasses.storage.k8s.io".
func lookUp[T any](cluster Cluster, resource, namespace, name string) *T {
	obj := cluster.Get(schema.ParseGroupResource(resource), namespace, name)
	if obj == nil {
		return nil
	}
	return typed[T](obj)
}

func listAll[T any](cluster Cluster, resource string) []*T {
	var all []*T
	for _, obj := range cluster.List(schema.ParseGroupResource(resource), "") {
		all = append(all, typed[T](obj))
	}
	return all
}

func typed[T any](stored map[string]any) *T {
	obj := new(T)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, obj))
	return obj
}

// traits are the ways in which a kind's storage differs from most.
type traits int

const (
	createOnUpdate traits = 1 << iota
	conditionalUpdate
	returnDeleted
	noDeleteCollection
	// generation counts each change outside metadata and status.
	generation
)

// part puts one typed function into Rules.
type part func(*Rules)

func with(t traits, parts ...part) Rules {
	r := Rules{
		CreateOnUpdate:      t&createOnUpdate != 0,
		UnconditionalUpdate: t&conditionalUpdate == 0,
		ReturnDeleted:       t&returnDeleted != 0,
		NoDeleteCollection:  t&noDeleteCollection != 0,
	}
	if t&generation != 0 {
		r.Generation = contentChanged
	}
	for _, p := range parts {
		p(&r)
	}
	return r
}

// as returns the zero T, a nil pointer, for no object.
func as[T runtime.Object](obj runtime.Object) T {
	typed, _ := obj.(T)
	return typed
}

func named(fn validation.ValidateNameFunc) part { return func(r *Rules) { r.Name = fn } }

// defaulted may be given once for each version of a kind.
func defaulted[T runtime.Object](fn func(T)) part {
	return func(r *Rules) {
		other := r.Default
		r.Default = func(obj runtime.Object) {
			if typed, ok := obj.(T); ok {
				fn(typed)
			} else {
				other(obj)
			}
		}
	}
}

// validated may be given once for each version of a kind.
func validated[T runtime.Object](fn func(f *fieldErrors, obj, old T)) part {
	return func(r *Rules) {
		other, own := r.Validate, gathering(fn)
		r.Validate = func(obj, old runtime.Object) field.ErrorList {
			if _, ok := obj.(T); ok {
				return own(obj, old)
			}
			return other(obj, old)
		}
	}
}

func statusValidated[T runtime.Object](fn func(f *fieldErrors, obj, old T)) part {
	return func(r *Rules) { r.ValidateStatus = gathering(fn) }
}

// progressValidated lets pass what was wrong before, as a scenario may have left it so.
func progressValidated[T runtime.Object](fn func(f *fieldErrors, obj, old T)) part {
	check := gathering(fn)
	return func(r *Rules) {
		r.ValidateProgress = func(obj, old runtime.Object) field.ErrorList {
			if _, ok := obj.(T); !ok {
				return nil // it is another version of the kind
			}
			return slices.DeleteFunc(check(obj, old), func(err *field.Error) bool {
				return slices.ContainsFunc(check(old, old), func(had *field.Error) bool { return had.Field == err.Field && had.Detail == err.Detail })
			})
		}
	}
}

func gathering[T runtime.Object](fn func(f *fieldErrors, obj, old T)) func(obj, old runtime.Object) field.ErrorList {
	return func(obj, old runtime.Object) field.ErrorList {
		var f fieldErrors
		fn(&f, obj.(T), as[T](old))
		return f.ErrorList
	}
}

func prepared[T runtime.Object](fn func(obj, old T, cluster Cluster) error) part {
	return func(r *Rules) {
		r.Prepare = func(obj, old runtime.Object, cluster Cluster) error { return fn(obj.(T), as[T](old), cluster) }
	}
}

func statusPrepared[T runtime.Object](fn func(obj, old T)) part {
	return func(r *Rules) { r.PrepareStatus = func(obj, old runtime.Object) { fn(obj.(T), old.(T)) } }
}

func generated[T runtime.Object](fn func(obj, old T) bool) part {
	return func(r *Rules) { r.Generation = func(obj, old runtime.Object) bool { return fn(obj.(T), old.(T)) } }
}

func graceful[T runtime.Object](fn func(obj T, asked *int64) int64) part {
	return func(r *Rules) { r.Grace = func(obj runtime.Object, asked *int64) int64 { return fn(obj.(T), asked) } }
}

// fill gives a field its default, if it is unset.
func fill[T comparable](field *T, value T) {
	var unset T
	if *field == unset {
		*field = value
	}
}

// fillPtr gives an optional field its default, if it is absent.
func fillPtr[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
