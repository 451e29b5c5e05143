package builtin

import (
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// traits are the ways in which a kind's storage differs from most.
type traits int

const (
	createOnUpdate traits = 1 << iota
	conditionalUpdate
	returnDeleted
	noDeleteCollection
	unvalidated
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
		Unvalidated:         t&unvalidated != 0,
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

func progressValidated[T runtime.Object](fn func(f *fieldErrors, obj, old T)) part {
	return func(r *Rules) { r.ValidateProgress = gathering(fn) }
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
