package scenario_test

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestSchemaIsCurrent(t *testing.T) {
	golden.File(t, "../../../docs/scenario.schema.json", string(run.Format.Schema()))
}

func TestReferenceIsCurrent(t *testing.T) {
	page, undescribed := run.Format.Reference()
	if len(undescribed) > 0 {
		t.Errorf("these keys have no description: %s", strings.Join(undescribed, ", "))
	}
	golden.File(t, "../../../docs/scenario-keys.md", page)
}

func compiledSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(run.Format.Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("scenario.json", doc); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("scenario.json")
}

func validate(s *jsonschema.Schema, n *Node) error {
	var asEditorsRead func(*Node) any
	asEditorsRead = func(n *Node) any {
		switch n.Kind {
		case yamldoc.Map:
			members := object{}
			for _, e := range n.Entries {
				members[e.Key.Text] = asEditorsRead(e.Value)
			}
			return members
		case yamldoc.List:
			list := []any{}
			for _, item := range n.Items {
				list = append(list, asEditorsRead(item))
			}
			return list
		}
		v, _ := OpenValue(n)
		return v
	}
	return s.Validate(asEditorsRead(n))
}

func TestSchemaAcceptsEveryScenario(t *testing.T) {
	s, repository, found := compiledSchema(t), os.DirFS("../../.."), 0
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) != ".yaml" {
			return err
		}
		data, err := fs.ReadFile(repository, name)
		if err != nil || !bytes.Contains(data, []byte("kind: Scenario")) {
			return err
		}
		files, err := run.Format.Parse(name, data, yamldoc.BesideIn(repository, name))
		if err != nil && !strings.Contains(name, "testdata/") {
			t.Error(err)
		}
		for _, f := range files {
			found++
			if err := validate(s, f.Root()); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Errorf("found %d scenarios: %v", found, err)
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	s := compiledSchema(t)
	for body, good := range map[string]bool{
		"invarients: {}":                                       false,
		"cluster: {latency: 5}":                                false,
		"cluster: {latency: {p99: 1s}}":                        false,
		"cluster: {actors: {kublet: false}}":                   false,
		"findings: {hotloop: fail}":                            false,
		atZero("fault: {eror: 500}"):                           false,
		atZero("fault: {error: 200}"):                          false,
		atZero("delete: {kind: Pod, name: }"):                  false,
		"variants: [{name: a, cluster: {latncy: 1s}}]":         false,
		"variants: [{description: a}]":                         false,
		"variants: [{name: a, cluster: {latency: {p99: 1s}}}]": true,
		"variants: [{name: a, services: {dns: null}}]":         true,
		"programs: {a: {imgae: b}}":                            false,
		"programs: {a: {image: b}}":                            true,
		"cluster: ${c}":                                        true,
		"findings: {fight: '${level}'}":                        true,
		atZero("restart: , optional: yes"):                     true,
		atZero("fault: {error: '${e}', for: '${n}m'}"):         true,
	} {
		docs, err := yamldoc.Parse("s.yaml", []byte(head+body))
		if err != nil {
			t.Fatal(err)
		}
		_, byLoader := run.Format.FromDocument(docs[0], nil)
		if bySchema := validate(s, docs[0]); (bySchema == nil) != good || (byLoader == nil) != good {
			t.Errorf("%s: want accepted %t; the schema says %v, and the loader %v", body, good, bySchema, byLoader)
		}
	}
}

func TestSchemaAsksLessOfAScenarioWithABase(t *testing.T) {
	s := compiledSchema(t)
	for body, good := range map[string]bool{"extends: b.yaml\nenv: {A: null}": true, "extends: b.yaml\nevn: {}": false, "env: {}": false} {
		docs, err := yamldoc.Parse("s.yaml", []byte(strings.Replace(head, "duration: 1h", body, 1)))
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(s, docs[0]); (err == nil) != good {
			t.Errorf("%s: want accepted %t, got %v", body, good, err)
		}
	}
}
