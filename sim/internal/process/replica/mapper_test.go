package replica

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// discovery serves one group with one kind.
type discovery struct{ plural string }

func (d *discovery) RoundTrip(request *http.Request) (*http.Response, error) {
	var body any = &metav1.APIVersions{}
	switch request.URL.Path {
	case "/apis":
		body = &metav1.APIGroupList{Groups: []metav1.APIGroup{{Name: "g", Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: "g/v1", Version: "v1"}}}}}
	case "/apis/g/v1":
		body = &metav1.APIResourceList{GroupVersion: "g/v1", APIResources: []metav1.APIResource{{Name: d.plural, Kind: "Thing"}}}
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	err := json.NewEncoder(response).Encode(body)
	return response.Result(), err
}

func TestAMappingLastsUntilTheMapperAsksAgain(t *testing.T) {
	server := &discovery{plural: "things"}
	mapper, err := newMapper(&rest.Config{Host: "http://unused.invalid"}, &http.Client{Transport: server})
	if err != nil {
		t.Fatal(err)
	}
	want := func(plural string) {
		t.Helper()
		for range 3 {
			mapping, err := mapper.RESTMapping(schema.GroupKind{Group: "g", Kind: "Thing"}, "v1")
			if err != nil || mapping.Resource.Resource != plural {
				t.Fatalf("got %+v, %v; want %s", mapping, err, plural)
			}
			mapping.Resource.Resource = "the caller's own"
		}
	}
	want("things")
	server.plural = "renamed"
	want("things")
	if _, err := mapper.RESTMapping(schema.GroupKind{Group: "g", Kind: "Other"}, "v1"); err == nil {
		t.Fatal("an unknown kind has a mapping")
	}
	want("renamed")
}
