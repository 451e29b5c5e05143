package replica

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// quickenCodecs gives a new manager's clients and caches codecs that say the same
// sooner, and returns how many it reached. No option leads to those, so it looks through
// their fields. Where it finds none, as behind a wrapper of the user's, a run is only slower.
func quickenCodecs(mgr manager.Manager) int {
	search := codecSearch{seen: map[uintptr]bool{}}
	for _, part := range []any{mgr.GetClient(), mgr.GetAPIReader(), mgr.GetCache()} {
		search.visit(reflect.ValueOf(part))
	}
	return search.found
}

type codecSearch struct {
	seen  map[uintptr]bool
	found int
}

func (s *codecSearch) visit(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		if address := value.Pointer(); !s.seen[address] {
			s.seen[address] = true
			s.visit(value.Elem())
		}
	case reflect.Interface:
		s.visit(value.Elem())
	case reflect.Map:
		for _, item := range value.Seq2() {
			s.visit(item)
		}
	case reflect.Struct:
		switch strings.TrimPrefix(value.Type().PkgPath(), "sigs.k8s.io/controller-runtime/") {
		case "pkg/client", "pkg/cache", "pkg/cache/internal":
			s.visitFields(value)
		}
	}
}

func (s *codecSearch) visitFields(value reflect.Value) {
	if options := private[runtime.ParameterCodec](value, "paramCodec"); options != nil {
		*options = &optionsCodec{ParameterCodec: *options}
	}
	if codecs, scheme := private[serializer.CodecFactory](value, "codecs"), private[*runtime.Scheme](value, "scheme"); codecs != nil && scheme != nil {
		wire.Quicken(*codecs, *scheme)
		s.found++
		return
	}
	for _, member := range value.Fields() {
		s.visit(member)
	}
}

// private returns the address of a struct's own unexported field, or nil.
func private[T any](value reflect.Value, name string) *T {
	f, ok := value.Type().FieldByName(name)
	if !ok || len(f.Index) > 1 || f.Type != reflect.TypeFor[T]() || !value.CanAddr() {
		return nil
	}
	return (*T)(value.Field(f.Index[0]).Addr().UnsafePointer())
}
