//go:build envtest

package conformance

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

var mutationsPerSeed = flag.Int("mutations", 20, "how many mutations of each seed object to compare, drawn by -seed; 0 is all of them")

// seedObject is a valid object that uses much of what its kind has.
type seedObject struct {
	kind      *catalog.Kind
	object    map[string]any
	mutations []mutation
}

func readSeeds(t *testing.T) (seeds []*seedObject) {
	content, err := os.ReadFile("testdata/seeds.yaml")
	if err != nil {
		t.Fatal(err)
	}
	documents, err := manifest.Read("seeds.yaml", content)
	if err != nil {
		t.Fatal(err)
	}
	for _, document := range documents {
		gvk := (&unstructured.Unstructured{Object: document.Object}).GroupVersionKind()
		kinds := catalog.Builtin()
		seeds = append(seeds, &seedObject{kind: kinds[slices.IndexFunc(kinds, func(k *catalog.Kind) bool { return k.GroupVersionKind == gvk })], object: document.Object})
	}
	words := map[reflect.Type][]any{}
	for range 2 { // the first round only gathers the words
		for _, s := range seeds {
			m := &mutator{words: words, deep: s.kind.Kind == "Pod"}
			m.walk(nil, catalog.Scheme().AllKnownTypes()[s.kind.GroupVersionKind], s.object)
			s.mutations = m.found
		}
	}
	return seeds
}

func TestEveryKindHasASeed(t *testing.T) {
	seeds := readSeeds(t)
	for _, kind := range catalog.Builtin() {
		// Kubernetes' own libraries validate these two.
		imported := kind.Kind == "APIService" || kind.Kind == "CustomResourceDefinition"
		if !kind.CreateOnly && !imported && !slices.ContainsFunc(seeds, func(s *seedObject) bool { return s.kind == kind }) {
			t.Errorf("testdata/seeds.yaml has no %s", kind.GroupVersionKind)
		}
	}
}

// TestGeneratedObjects sends both servers the seeds, each changed in one place: as dry runs of
// a creation, and of a patch of the stored seed or its status. They must give the same status
// code, and the same object if they take it.
func TestGeneratedObjects(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	outcomes := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for i, s := range readSeeds(t) {
			t.Run(s.kind.Kind, func(t *testing.T) {
				t.Parallel()
				if n := *mutationsPerSeed; n > 0 {
					rand.New(rand.NewPCG(*firstSeed, uint64(i))).Shuffle(len(s.mutations), reflect.Swapper(s.mutations))
					s.mutations = s.mutations[:min(n, len(s.mutations))]
				}
				s.play(newPair(t), func(outcome string) {
					mutex.Lock()
					defer mutex.Unlock()
					outcomes[outcome]++
				})
			})
		}
	})
	t.Log(outcomes)
	if outcomes["taken"] == 0 || outcomes["refused"] == 0 {
		t.Errorf("the mutations do not fall on both sides: %v", outcomes)
	}
}

func (s *seedObject) play(c *pair, count func(outcome string)) {
	c.loose, c.anyMessage = true, true
	c.ignored = []string{"spec.extra"} // a signing request's says which certificate its sender used
	if s.kind.Kind == "CSINode" {
		c.ignored = []string{"status"} // the Go type of a later version always writes an empty one
	}
	path := (&apiserver.Request{Resource: s.kind.GroupVersion().WithResource(s.kind.Resource)}).URLPath()
	if s.kind.Namespaced {
		path = strings.TrimSuffix(path, s.kind.Resource) + "namespaces/$ns/" + s.kind.Resource
	}
	c.do(201, "POST", namespace+"/serviceaccounts", "{metadata: {name: default}}")
	bare := mutation{path: []any{"status"}}.applied(s.object)
	for _, m := range s.mutations {
		if m.path[0] != "status" {
			count(s.try(c, "create", m, "POST", path, text(m.applied(bare))))
		}
	}
	c.symbols = [2]symbols{}
	one := path + "/" + (&unstructured.Unstructured{Object: s.object}).GetName()
	c.do(201, "POST", path, "", raw(strings.ReplaceAll(text(bare), "$ns", c.ns)))
	defer c.do(0, "DELETE", one, "{propagationPolicy: Background}")
	if status := s.object["status"]; status != nil {
		c.do(200, "MERGE", one+"/status", text(map[string]any{"status": status}))
	}
	if len(c.differences) > 0 {
		c.t.Error(strings.Join(c.differences, "\n"))
	}
	for _, m := range s.mutations {
		patch, err := jsonpatch.CreateMergePatch([]byte(text(s.object)), []byte(text(m.applied(s.object))))
		switch {
		case err != nil:
			c.t.Fatal(err)
		case m.path[0] == "status":
			count(s.try(c, "update", m, "MERGE", one+"/status", string(patch)))
		case m.path[0] != "metadata":
			count(s.try(c, "update", m, "MERGE", one, string(patch)))
		}
	}
}

// try compares one dry run, and says how it came out.
func (s *seedObject) try(c *pair, verb string, m mutation, method, path, body string) string {
	sent := c.prepare(realSide, method, path+"?dryRun=All", "", []option{raw(strings.ReplaceAll(body, "$ns", c.ns))})
	c.symbols = [2]symbols{}
	answers := [2]answer{sendReal(sent), c.sendSimulated(sent)}
	theirs, ours := c.read(realSide, answers[0]), c.read(simulatedSide, answers[1])
	var differs string
	switch {
	case theirs.status != ours.status:
		differs = fmt.Sprintf("  real %d %.400s, simulated %d %.400s", theirs.status, messageOf(answers[0]), ours.status, messageOf(answers[1]))
	case theirs.status >= http.StatusBadRequest:
		return "refused"
	default:
		if differs = difference(theirs.object, ours.object); differs == "" {
			return "taken"
		}
	}
	what := fmt.Sprintf("%s %s %s", verb, s.kind.Kind, m)
	for _, pattern := range slices.Sorted(maps.Keys(remaining)) {
		if regexp.MustCompile(pattern).MatchString(what) {
			return "listed: " + remaining[pattern]
		}
	}
	c.t.Errorf("%s\n%s", what, differs)
	return "unlisted"
}

func messageOf(a answer) string {
	message, _ := decode(a.body)["message"].(string)
	return message
}
