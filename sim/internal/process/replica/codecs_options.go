package replica

import (
	"net/url"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
