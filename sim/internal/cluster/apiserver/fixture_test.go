package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

func init() { utilruntime.Must(flag.Set("rapid.seed", "1")) }

const (
	widgets    = "/apis/test.ctrlsim.dev/v1/namespaces/default/widgets"
	configMaps = "/api/v1/namespaces/default/configmaps"
	podsPath   = "/api/v1/namespaces/default/pods"
	widget     = "apiVersion: test.ctrlsim.dev/v1, kind: Widget"
)

const widgetDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.test.ctrlsim.dev}
spec:
  group: test.ctrlsim.dev
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: &schema
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, minimum: 0}
              color: {type: string, default: red}
              tags: {type: object, additionalProperties: {type: string, maxLength: 3}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}
          status:
            type: object
            properties: {phase: {type: string}, seen: {type: integer}}
  - {name: v2, served: true, storage: false, subresources: {status: {}}, schema: {openAPIV3Schema: *schema}}
`

var widgetCRD = parseCRD(widgetDefinition)

func parseCRD(text string) *apiextensionsv1.CustomResourceDefinition {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict([]byte(text), &crd); err != nil {
		panic(err)
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&crd)
	return &crd
}

// cluster is a server with a client that writes its bodies in YAML.
type cluster struct {
	*Server
	t    testing.TB
	user User
}

func newCluster(t testing.TB, options Options) *cluster {
	t.Helper()
	if options.CRDs == nil {
		options.CRDs = []*apiextensionsv1.CustomResourceDefinition{widgetCRD}
	}
	s, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{Server: s, t: t, user: Admin}
}

// request takes MERGE and APPLY as methods too.
func (c *cluster) request(method, path, body string) *Request {
	c.t.Helper()
	var data []byte
	if body != "" {
		var err error
		if data, err = yaml.YAMLToJSON([]byte(body)); err != nil {
			c.t.Fatal(err)
		}
	}
	patchType := map[string]string{"MERGE": "application/merge-patch+json", "APPLY": "application/apply-patch+yaml"}[method]
	if patchType != "" {
		method = "PATCH"
	}
	sent := httptest.NewRequest(method, path, strings.NewReader(string(data)))
	sent.Header.Set("Content-Type", cmp.Or(patchType, "application/json"))
	sent.Header.Set("User-Agent", "test/1")
	r, err := Parse(sent)
	if err != nil {
		c.t.Fatal(err)
	}
	r.User = c.user
	return r
}

func (c *cluster) do(method, path, body string) *Response {
	c.t.Helper()
	return c.Serve(context.Background(), c.request(method, path, body))
}

// must returns the decoded body of a response with the wanted status.
func (c *cluster) must(status int, method, path, body string) Object {
	c.t.Helper()
	response := c.do(method, path, body)
	if response.Status != status {
		c.t.Fatalf("%s %s: got %d, want %d: %s", method, path, response.Status, status, response.Body)
	}
	var decoded Object
	if err := json.Unmarshal(response.Body, &decoded); err != nil {
		c.t.Fatalf("%s %s: %v in %s", method, path, err, response.Body)
	}
	return decoded
}

// watch collects events as "TYPE name", and the end of the watch as "end".
func (c *cluster) watch(path string) (*[]string, *Response) {
	c.t.Helper()
	var seen []string
	r := c.request("GET", path, "")
	r.Watcher = func(e WatchEvent) {
		var event Object
		if json.Unmarshal(e.Frame, &event) == nil {
			seen = append(seen, strings.TrimSpace(at(event, "type")+" "+at(event, "object.metadata.name")+at(event, "object.code")))
		}
		if e.Last {
			seen = append(seen, "end")
		}
	}
	response := c.Serve(context.Background(), r)
	if response.Err != nil {
		c.t.Fatal(response.Err)
	}
	return &seen, response
}

// at prints the value at a dotted path, or nothing if there is none.
func at(obj Object, path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(path, ".")...)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
