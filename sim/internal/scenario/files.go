package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
	"github.com/ctrlsim/ctrlsim/sim/internal/render"
)

// sourceShape is an entry of SomeManifests that says where objects come from.
var sourceShape = StructOf(
	Key{"file", AText, "The path of a YAML or JSON file of objects."},
	Key{"kustomize", AText, "The path of a folder with a kustomization."},
	Key{"helm", StructOf(
		Key{"chart!", AText, "The path of the chart: a folder or a `.tgz` file, with its dependencies in `charts/`."},
		Key{"release", AText, "The name of the release. The default is the chart's name."},
		Key{"namespace", AText, "The namespace of the release. The default is `default`."},
		Key{"values", AnyMap, "Values that override those of the chart."},
	), "A Helm chart to render."},
	Key{"module", AText, "A Go module that the `go.mod` above the scenario requires. The path is then relative to the root of that module."},
	Key{"program", AText, "Takes the version of `module` from the `go.mod` that builds this program."},
	Key{"namespace", AText, "The namespace for objects of a `file` or `kustomize` that name none. The default is `default`."},
)

// isSource tells a sourceShape from an object.
func isSource(item *Node) bool {
	return item.Kind == yamldoc.Map && FirstOf(item, "apiVersion", "kind", "metadata") == nil
}

// fileCache reads each file, kustomization and chart once.
type fileCache struct {
	read Files
	// from is the scenario's own file, beside which errors place the others.
	from string
	// folder is the absolute path of that file's folder.
	folder string

	lock sync.Mutex
	// loaded has failures too, so that a large file with a mistake is not parsed for each step that names it.
	loaded map[string]*loaded
}

// loaded is the objects of one source.
type loaded struct {
	objects []*Node
	size    extent
	err     error
}

func (f *File) newFileCache() *fileCache {
	return &fileCache{read: f.files, from: f.Pos.File, folder: f.folder, loaded: map[string]*loaded{}}
}

// load gives the objects of a source, or none while a part of it is pending. Cluster says what a chart is installed into.
func (c *fileCache) load(source *Node, programs []Program, cluster func() render.Release) *loaded {
	if err := sourceShape.check(source, "apply, without an object,", final); err != nil || Pending(source) {
		return &loaded{err: err}
	}
	module, helm := source.Get("module"), source.Get("helm")
	switch ways := Without(source, "module", "program", "namespace").Entries; {
	case len(ways) == 0:
		return &loaded{err: source.Pos.Errorf(`apply, without an object, needs the key "file", "kustomize" or "helm"`)}
	case len(ways) > 1:
		return &loaded{err: ways[1].Key.Pos.Errorf("%s and %s cannot go together; make them two entries of a list", ways[0].Key.Text, ways[1].Key.Text)}
	}
	n := cmp.Or(source.Get("file"), source.Get("kustomize"), helm.Get("chart"))
	if c.read == nil {
		return &loaded{err: n.Pos.Errorf("cannot read %q: the scenario is not in a folder", n.Text)}
	}
	at, err := c.locateSource(n, source, programs)
	if err != nil {
		return &loaded{err: err}
	}
	// The digest follows the order of the keys, so a machine path may only end one.
	key, read := at.path, func() ([]*Node, error) { return c.parse(n, at) }
	if module != nil {
		key = "\x00" + at.shown
	}
	if helm != nil {
		release, err := readRelease(helm, cluster())
		if err != nil {
			return &loaded{err: err}
		}
		key = fmt.Sprintln(key, "\x00helm", release.Name, release.Namespace, string(release.Values), release.Now, release.Kinds.APIVersions())
		read = func() ([]*Node, error) { return render.Helm(c.source(at), release) }
	} else if source.Get("kustomize") != nil {
		key, read = key+"\x00kustomize", func() ([]*Node, error) { return render.Kustomize(c.source(at)) }
	}
	if namespace := source.Get("namespace"); namespace != nil {
		if read, err = inNamespace(read, namespace, helm); err != nil {
			return &loaded{err: err}
		}
		key += "\x00in " + namespace.Text
	}
	if program := source.Get("program"); program != nil {
		key += "\x00" + program.Text + "\x00" + at.path // variants may build it from different versions
	}
	return c.once(key, n, read)
}

// inNamespace makes read give a source's namespace to the objects that name none.
func inNamespace(read func() ([]*Node, error), namespace, helm *Node) (func() ([]*Node, error), error) {
	if helm != nil {
		return nil, namespace.Pos.Errorf("namespace: that of a chart goes inside helm, since its templates read it")
	}
	if len(validation.IsDNS1123Label(namespace.Text)) > 0 {
		return nil, namespace.Pos.Errorf("namespace: %q cannot be the name of one", namespace.Text)
	}
	return func() ([]*Node, error) {
		objects, err := read()
		return render.InNamespace(manifest.Flatten(objects), namespace.Text), err
	}, nil
}

func (c *fileCache) once(key string, n *Node, read func() ([]*Node, error)) *loaded {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.loaded[key] == nil {
		objects, err := read()
		if objects = manifest.Flatten(objects); err == nil && len(objects) == 0 {
			err = n.Pos.Errorf("%q holds no objects", n.Text)
		} else if err != nil && !errors.Is(err, input.ErrBad) {
			objects, err = nil, n.Pos.Errorf("cannot render %q: %w", n.Text, err)
		}
		c.loaded[key] = &loaded{objects, extentOf(objects), err}
	}
	return c.loaded[key]
}

// readFile takes a location's path. The scenario's own reader is asked first even
// for a module's file, since its owner may want to know of all that is read.
func (c *fileCache) readFile(name string) ([]byte, error) {
	data, err := c.read(name)
	if err != nil && filepath.IsAbs(name) {
		return yamldoc.Beside("")(name)
	}
	return data, err
}

func (c *fileCache) parse(n *Node, at location) ([]*Node, error) {
	data, err := c.readFile(at.path)
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err // the whole path differs between machines
	}
	if err != nil {
		return nil, n.Pos.Errorf("cannot read %q: %w", n.Text, err)
	}
	return yamldoc.Parse(at.shown, data)
}

func (c *fileCache) source(at location) render.Source {
	return render.Source{Path: c.onDisk(at.path), Name: at.shown, Read: func(name string) ([]byte, error) {
		if relative, err := filepath.Rel(c.folder, name); err == nil && !filepath.IsAbs(at.path) {
			name = filepath.ToSlash(relative)
		}
		return c.readFile(name)
	}}
}

func readRelease(helm *Node, release render.Release) (render.Release, error) {
	release.Name, release.Namespace = Text(helm.Get("release")), cmp.Or(Text(helm.Get("namespace")), metav1.NamespaceDefault)
	if len(validation.IsDNS1123Label(release.Namespace)) > 0 {
		return release, helm.Get("namespace").Pos.Errorf("namespace: %q cannot be the name of one", release.Namespace)
	}
	values, err := cmp.Or(helm.Get("values"), &Node{}).JSON()
	if err == nil {
		release.Values, err = json.Marshal(values)
	}
	return release, err
}

// load gives the objects of a source, for the cluster as the step being read finds it.
func (r *Reader) load(source *Node) *loaded {
	return r.files.load(source, r.plan.Programs, func() render.Release {
		kinds := cmp.Or(r.served, r.plan.Catalog, catalog.New(nil))
		if len(r.plan.Programs) > 0 {
			kinds = kinds.Or(r.in.FallbackCRDs...)
		}
		return render.Release{Now: r.plan.Start, KubeVersion: r.format.KubeVersion, Kinds: kinds}
	})
}
