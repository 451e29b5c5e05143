package replica

import (
	"net/url"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// quickenCodecs gives a new manager's clients and caches codecs that say the same sooner,
// because decoding is much of a run's time. It returns how many it reached of each sort.
//
// This file is a hook into internals. No option of controller-runtime leads to the codecs,
// so it writes to the unexported fields paramCodec and codecs, and relies on a CodecFactory
// sharing its list of serializers with its copies. Where it finds none, as behind a wrapper
// of the user's, a run is only slower. The tests fail on a version that breaks either.
func quickenCodecs(mgr manager.Manager) codecCount {
	search := codecSearch{seen: map[uintptr]bool{}}
	own := mgr.GetClient()
	if direct, is := own.(*directClient); is {
		own = direct.Client
	}
	for _, part := range []any{own, mgr.GetAPIReader(), mgr.GetCache()} {
		search.visit(reflect.ValueOf(part))
	}
	return search.found
}

type codecCount struct{ bodies, queries int }

type codecSearch struct {
	seen  map[uintptr]bool
	found codecCount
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
		s.found.queries++
	}
	if codecs, scheme := private[serializer.CodecFactory](value, "codecs"), private[*runtime.Scheme](value, "scheme"); codecs != nil && scheme != nil {
		replaceJSON(*codecs, *scheme)
		s.found.bodies++
		return
	}
	for _, member := range value.Fields() {
		s.visit(member)
	}
}

// replaceJSON changes a factory that is not in use yet, and all copies of it.
func replaceJSON(codecs serializer.CodecFactory, scheme *runtime.Scheme) {
	shared := codecs.SupportedMediaTypes()
	for i, info := range shared {
		if info.MediaType == runtime.ContentTypeJSON {
			shared[i] = wire.WithShortCuts(info, scheme)
		}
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

// optionsCodec remembers that a request with no options has no query. It asks
// once for each group, whose scheme may lack the options' types.
type optionsCodec struct {
	runtime.ParameterCodec
	noQuery sync.Map
}

type optionsKind struct {
	of reflect.Type
	in schema.GroupVersion
}

func (c *optionsCodec) EncodeParameters(options runtime.Object, to schema.GroupVersion) (url.Values, error) {
	value := reflect.Indirect(reflect.ValueOf(options))
	if !value.IsValid() || !value.IsZero() {
		return c.ParameterCodec.EncodeParameters(options, to)
	}
	kind := optionsKind{value.Type(), to}
	if _, known := c.noQuery.Load(kind); known {
		return nil, nil
	}
	query, err := c.ParameterCodec.EncodeParameters(options, to)
	if err == nil && len(query) == 0 {
		c.noQuery.Store(kind, true)
	}
	return query, err
}
