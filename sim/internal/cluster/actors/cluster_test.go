package actors_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// cluster is the simulated server, the actors, and the least of an engine.
type cluster struct {
	*apiserver.Server
	t      *testing.T
	timers []timer
	// log holds the actors' requests, and refused what they could not model.
	log, refused []string
	// always is checked after each of the actors' callbacks.
	always func()
}

type timer struct {
	at time.Time
	fn func()
}

func simulate(t *testing.T, settings map[string]actors.Settings, body func(*cluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{t: t, always: func() {}}
		all := actors.New(c, chance.Seed(1), settings)
		var err error
		c.Server, err = apiserver.New(apiserver.Options{Key: chance.Seed(1), OnChange: func(_ context.Context, change apiserver.Change) { all.Observe(change) }})
		if err != nil {
			t.Fatal(err)
		}
		body(c)
		if len(c.refused) > 0 {
			t.Errorf("refused: %q", c.refused)
		}
	})
}

func (c *cluster) Serve(actor string, r *apiserver.Request) *apiserver.Response {
	response := c.Server.Serve(context.Background(), r)
	c.log = append(c.log, fmt.Sprint(time.Now().UnixMicro(), " ", actor, " ", r.Verb, " ", r.Resource.Resource, " ", r.Name, " ", r.Subresource, " ", response.Status))
	if response.Err != nil && response.Status != http.StatusForbidden {
		c.t.Errorf("%s: %s %s %s: %v", actor, r.Verb, r.Resource.Resource, r.Name, response.Err)
	}
	return response
}

func (c *cluster) After(d time.Duration, fn func()) {
	at := time.Now().Add(d)
	c.timers = slices.Insert(c.timers, sort.Search(len(c.timers), func(i int) bool { return c.timers[i].at.After(at) }), timer{at, fn})
}

func (c *cluster) Unmodelled(what string) { c.refused = append(c.refused, what) }

func (c *cluster) wait(d time.Duration) {
	end := time.Now().Add(d)
	for len(c.timers) > 0 && !c.timers[0].at.After(end) {
		next := c.timers[0]
		c.timers = c.timers[1:]
		time.Sleep(time.Until(next.at))
		next.fn()
		c.always()
	}
	time.Sleep(time.Until(end))
}

// settle waits until the actors have nothing left to do, which must come soon.
func (c *cluster) settle() {
	c.t.Helper()
	if c.wait(time.Hour); len(c.timers) > 0 {
		c.t.Fatalf("the actors are still busy after an hour: %q", c.log[max(0, len(c.log)-5):])
	}
}

func (c *cluster) kind(name string) *catalog.Kind {
	kinds := c.Kinds()
	return kinds[slices.IndexFunc(kinds, func(k *catalog.Kind) bool { return k.Kind == name })]
}

// locate reads "Kind", "Kind name" or "Kind namespace/name".
func (c *cluster) locate(target string) (kind *catalog.Kind, namespace, name string) {
	kindName, name, _ := strings.Cut(target, " ")
	kind = c.kind(kindName)
	if before, after, found := strings.Cut(name, "/"); found {
		return kind, before, after
	} else if kind.Namespaced {
		namespace = "default"
	}
	return kind, namespace, name
}

func (c *cluster) try(verb, target, subresource, body string) error {
	c.t.Helper()
	kind, namespace, name := c.locate(target)
	r := &apiserver.Request{
		User: apiserver.Admin, FromScenario: true, Verb: verb, Resource: kind.GroupVersion().WithResource(kind.Resource),
		Namespace: namespace, Name: name, Subresource: subresource, Header: http.Header{"Content-Type": {"application/json"}},
	}
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+body+"}"), &obj.Object); err != nil {
		c.t.Fatal(err)
	}
	switch {
	case verb == "patch":
		r.Header.Set("Content-Type", string(types.MergePatchType))
	case verb == "create" && subresource == "":
		obj.SetGroupVersionKind(kind.GroupVersionKind)
		obj.SetName(name)
		r.Name = ""
	}
	var err error
	if r.Body, err = json.Marshal(obj.Object); err != nil {
		c.t.Fatal(err)
	}
	return c.Server.Serve(context.Background(), r).Err
}

func (c *cluster) do(verb, target, subresource, body string) {
	c.t.Helper()
	if err := c.try(verb, target, subresource, body); err != nil {
		c.t.Fatalf("%s %s: %v", verb, target, err)
	}
}

// The bodies of these are the inside of a YAML flow mapping.
func (c *cluster) create(target, body string) { c.t.Helper(); c.do("create", target, "", body) }
func (c *cluster) patch(target, body string)  { c.t.Helper(); c.do("patch", target, "", body) }
func (c *cluster) remove(target, body string) { c.t.Helper(); c.do("delete", target, "", body) }

func (c *cluster) setStatus(target, body string) {
	c.t.Helper()
	c.do("patch", target, "status", "status: {"+body+"}")
}

func (c *cluster) evict(pod string) error {
	return c.try("create", "Pod "+pod, "eviction", "apiVersion: policy/v1, kind: Eviction, metadata: {name: "+pod+"}")
}

// read returns a JSONPath template's text for one object, or for each of a kind.
func (c *cluster) read(target, template string) []string {
	c.t.Helper()
	kind, namespace, name := c.locate(target)
	path := jsonpath.New("").AllowMissingKeys(true)
	if err := path.Parse(template); err != nil {
		c.t.Fatal(err)
	}
	var texts []string
	for _, obj := range c.List(kind.GroupResource(), namespace) {
		if name == "" || (&unstructured.Unstructured{Object: obj}).GetName() == name {
			var text strings.Builder
			if err := path.Execute(&text, obj); err != nil {
				c.t.Fatal(err)
			}
			texts = append(texts, text.String())
		}
	}
	return texts
}

func (c *cluster) names(kind string) []string { return c.read(kind, "{.metadata.name}") }

// expect compares in any order, because generated names have none.
func (c *cluster) expect(target, template string, want ...string) {
	c.t.Helper()
	got := c.read(target, template)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		c.t.Errorf("%s %s = %q, want %q", target, template, got, want)
	}
}

func (c *cluster) expectNames(kind string, want ...string) {
	c.t.Helper()
	c.expect(kind, "{.metadata.name}", want...)
}

func (c *cluster) expectRefusal(words string) {
	c.t.Helper()
	if len(c.refused) == 0 || !strings.Contains(c.refused[0], words) {
		c.t.Errorf("refused %q, want %q", c.refused, words)
	}
	c.refused = nil
}

func (c *cluster) howMany(target, template, text string) int {
	return len(slices.DeleteFunc(c.read(target, template), func(s string) bool { return s != text }))
}

// condition is the template of one member of a status condition.
func condition(which, member string) string {
	return fmt.Sprintf(`{.status.conditions[?(@.type==%q)].%s}`, which, member)
}

const (
	phase     = "{.status.phase}"
	nodeName  = "{.spec.nodeName}"
	image     = "{.spec.containers[0].image}"
	container = "containers: [{name: c, image: v1}]"
	newImage  = "spec: {template: {spec: {containers: [{name: c, image: v2}]}}}"
)

var isReady = condition("Ready", "status")

// workload is the body of a kind that keeps pods with the label app: web.
func workload(spec string) string {
	return "spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {" + container + "}}, " + spec + "}"
}

func pod(metadata, spec string) string {
	return "metadata: {" + metadata + "}, spec: {" + container + ", " + spec + "}"
}
