package scenario_test

import (
	"errors"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// head is what every scenario needs, on one line each, so that a case's own text starts on line 5.
const head = "apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: test\nduration: 1h\n"

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                wait: {type: string}
                enabled: {type: boolean}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                phase: {type: string}
`

var besideScenario = fstest.MapFS{
	"one.yaml":    {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: from-file}\ndata: {script: 'echo ${HOME}'}\n")},
	"bad.yaml":    {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}\n")},
	"empty.yaml":  {Data: []byte("# nothing\n")},
	"gadget.yaml": {Data: []byte(strings.NewReplacer("Widget", "Gadget", "widget", "gadget").Replace(widgetCRD))},
}

func readBeside(name string) ([]byte, error) { return fs.ReadFile(besideScenario, name) }

var testCatalog = sync.OnceValue(func() *catalog.Catalog {
	docs, readErr := manifest.Read("crd.yaml", []byte(widgetCRD))
	crds, err := catalog.CRDs(docs)
	if err := errors.Join(readErr, err); err != nil {
		panic(err)
	}
	return catalog.New(crds)
})

// load plans a whole file against a system with Widgets, a model "cloud" and a Go measure "spent".
func load(file string, in Input) (*Plan, error) {
	files, err := run.Format.Parse("s.yaml", []byte(file), readBeside)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, input.Errorf("no scenario")
	}
	in.Catalog, in.Models, in.Measures = testCatalog(), []string{"cloud"}, []string{"spent"}
	return files[0].Plan(in)
}

func mustPlan(t testing.TB, body string, in Input) *Plan {
	t.Helper()
	p, err := load(head+body, in)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// actionOf gives the i-th repetition of a plan's step.
func actionOf[T Action](t testing.TB, p *Plan, step, i int) T {
	t.Helper()
	action, err := p.Timeline[step].Action(i)
	if err != nil {
		t.Fatal(err)
	}
	return action.(T)
}

// wantBad asks for bad input whose message starts with prefix and has part in it.
func wantBad(t testing.TB, err error, prefix, part string) {
	t.Helper()
	if !errors.Is(err, input.ErrBad) || !strings.HasPrefix(err.Error(), prefix) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v\nwant bad input %q with %q", err, prefix, part)
	}
}
