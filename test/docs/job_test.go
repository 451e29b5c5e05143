//go:build envtest

package docs_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"
)

func TestARealAPIServerAcceptsTheIndexedJob(t *testing.T) {
	all := parsePage("", read(t, filepath.Join(root, "docs/how-to/shards.md"))).blocks
	i := slices.IndexFunc(all, func(b block) bool { return strings.Contains(b.text, "kind: Job") })
	if i < 0 {
		t.Fatal("the page has no Job")
	}
	var job unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(all[i].text), &job); err != nil {
		t.Fatal(err)
	}
	job.SetNamespace("default")

	log.SetLogger(logr.Discard())
	env := envtest.Environment{UseExistingCluster: new(false)}
	config, err := env.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	c, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Create(t.Context(), &job, client.FieldValidation("Strict")); err != nil {
		t.Error(err)
	}
}
