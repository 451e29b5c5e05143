package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"
)

// loadChart reads a folder or an archive, and refuses what `helm install` would.
func (r *rendering) loadChart() (c *chart.Chart, err error) {
	switch f := r.read(r.Path); {
	case f.folder:
		c, err = r.loadFolder()
	case f.err != nil:
		err = f.err
	default:
		if c, err = loader.LoadArchive(bytes.NewReader(f.data)); err != nil {
			err = fmt.Errorf("expected a chart's folder or its .tgz: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	if c.Metadata.Type == "library" {
		return nil, errors.New("a library chart cannot be installed")
	}
	for _, needed := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == needed.Name }) {
			return nil, fmt.Errorf("its dependency %q is not in charts/; run `helm dependency build`", needed.Name)
		}
	}
	return c, nil
}

// loadFolder does as Helm's loader.LoadDir, which can read only the disk.
func (r *rendering) loadFolder() (*chart.Chart, error) {
	if err := r.read(filepath.Join(r.Path, "Chart.yaml")).err; err != nil {
		return nil, fmt.Errorf("cannot read its Chart.yaml: %w", err)
	}
	rules, err := ignore.Parse(bytes.NewReader(r.read(filepath.Join(r.Path, ignore.HelmIgnore)).data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	var files []*archive.BufferedFile
	var walk func(name string) error
	walk = func(name string) error {
		f := r.read(filepath.Join(r.Path, name))
		switch {
		case f.err == nil:
			files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(f.data, []byte("\ufeff"))})
		case !f.folder:
			return fmt.Errorf("%s: %w", name, f.err)
		}
		for _, entry := range f.entries {
			below := path.Join(name, entry.Name())
			info, err := entry.Info()
			switch {
			case err != nil, rules.Ignore(below, info):
			case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
				err = fmt.Errorf("%s is no regular file", below)
			default:
				err = walk(below)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if err := walk("."); err != nil {
		return nil, err
	}
	return loader.LoadFiles(files)
}

// checkSchemas refuses a values.schema.json that refers to another file, which Helm would fetch.
func checkSchemas(c *chart.Chart) error {
	var refusal error
	// Helm reports any other mistake in it.
	if schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema)); err == nil {
		const name = "file:///values.schema.json"
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(schemaLoader(func(url string) {
			if !strings.HasPrefix(url, "urn:") {
				refusal = fmt.Errorf("the values.schema.json of %s refers to %s, and a run uses no network; put that schema into the file", c.Name(), url)
			}
		}))
		if compiler.AddResource(name, schema) == nil {
			_, _ = compiler.Compile(name)
		}
	}
	for _, sub := range c.Dependencies() {
		refusal = cmp.Or(refusal, checkSchemas(sub))
	}
	return refusal
}

// schemaLoader is told of each reference, and answers with the schema that allows all.
type schemaLoader func(url string)

func (note schemaLoader) Load(url string) (any, error) {
	note(url)
	return true, nil
}
