package replica

import (
	"cmp"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

type mapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error)

// unthrottled exempts discovery from the client's rate limit. The mapper holds a
// lock meanwhile, so waiting there would freeze the clock.
func unthrottled(provider mapperProvider) mapperProvider {
	if provider == nil && shortcut.On() {
		provider = newMapper
	} else if provider == nil {
		provider = apiutil.NewDynamicRESTMapper
	}
	return func(config *rest.Config, client *http.Client) (meta.RESTMapper, error) {
		config = rest.CopyConfig(config)
		config.QPS, config.RateLimiter = -1, nil
		return provider(config, client)
	}
}

// mapper is controller-runtime's, but remembers each mapping until that one next
// asks the server. The handler for owned objects wants one at every event.
type mapper struct {
	meta.RESTMapper
	transport http.RoundTripper
	requests  atomic.Int64
	known     sync.Map
}

type knownMapping struct {
	mapping  meta.RESTMapping
	requests int64
}

func newMapper(config *rest.Config, client *http.Client) (_ meta.RESTMapper, err error) {
	m, counting := &mapper{transport: cmp.Or(client.Transport, http.DefaultTransport)}, *client
	counting.Transport = m
	m.RESTMapper, err = apiutil.NewDynamicRESTMapper(config, &counting)
	return m, err
}

func (m *mapper) RoundTrip(request *http.Request) (*http.Response, error) {
	m.requests.Add(1)
	return m.transport.RoundTrip(request)
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) != 1 {
		return m.RESTMapper.RESTMapping(kind, versions...)
	}
	gvk, requests := kind.WithVersion(versions[0]), m.requests.Load()
	if known, ok := m.known.Load(gvk); ok && known.(knownMapping).requests == requests {
		return new(known.(knownMapping).mapping), nil
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		m.known.Store(gvk, knownMapping{*mapping, requests})
	}
	return mapping, err
}
