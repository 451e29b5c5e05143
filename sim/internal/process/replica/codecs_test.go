package replica

import (
	"net/http"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Nothing else would notice if controller-runtime renamed the fields.
func TestTheCodecsOfClientsAndCachesAreFound(t *testing.T) {
	for want, options := range map[codecCount]manager.Options{
		{bodies: 3, queries: 5}: {Client: client.Options{DryRun: new(true), FieldOwner: "wrapped twice"}},
		// One cache for each namespace, and one for what has none.
		{bodies: 5, queries: 7}: {Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{"a": {}, "b": {}}}},
	} {
		options.Metrics = metricsserver.Options{BindAddress: "0"}
		options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return meta.NewDefaultRESTMapper(nil), nil }
		mgr, err := manager.New(&rest.Config{Host: "http://unused.invalid"}, options)
		if err != nil {
			t.Fatal(err)
		}
		if got := quickenCodecs(mgr); got != want {
			t.Errorf("found the codecs %+v, want %+v: controller-runtime has moved the fields that codecs.go writes to", got, want)
		}
	}
}

func TestCopiesOfACodecFactoryShareItsSerializers(t *testing.T) {
	codecs := serializer.NewCodecFactory(scheme.Scheme)
	used := codecs.WithoutConversion()
	replaceJSON(codecs, scheme.Scheme)
	info, _ := runtime.SerializerInfoForMediaType(used.SupportedMediaTypes(), runtime.ContentTypeJSON)
	if got := reflect.TypeOf(info.Serializer).String(); got != "*wire.codec" {
		t.Errorf("a client decodes with %s: apimachinery no longer shares the list that codecs.go writes to", got)
	}
}

func TestOptionsBecomeTheSameQuery(t *testing.T) {
	codec := &optionsCodec{ParameterCodec: scheme.ParameterCodec}
	for range 2 {
		for _, version := range []schema.GroupVersion{{Version: "v1"}, {Group: "unknown", Version: "v1"}} {
			for _, options := range []runtime.Object{&metav1.UpdateOptions{}, &metav1.UpdateOptions{FieldManager: "m"}} {
				got, err := codec.EncodeParameters(options, version)
				want, wantErr := scheme.ParameterCodec.EncodeParameters(options, version)
				if got.Encode() != want.Encode() || (err == nil) != (wantErr == nil) {
					t.Errorf("%+v in %s gave %v, %v; want %v, %v", options, version, got, err, want, wantErr)
				}
			}
		}
	}
}
