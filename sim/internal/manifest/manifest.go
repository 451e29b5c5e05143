// Package manifest owns the step from users' YAML or JSON files of API objects
// to objects.
package manifest

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Document is one API object. Its integers are int64.
type Document struct {
	Pos    input.Pos
	Object map[string]any
}

// Read returns the objects of a file. Lists are flattened and empty documents
// dropped; any other document that is no API object is bad input.
func Read(file string, data []byte) ([]Document, error) {
	nodes, err := yamldoc.Parse(file, data)
	if err != nil {
		return nil, err
	}
	return documents(nodes)
}

// ReadFS returns the objects of every .yaml, .yml and .json file, in the order
// of their names. It leaves out documents that are no API objects, such as
// kustomize's own files. A nil fsys has none.
func ReadFS(fsys fs.FS) ([]Document, error) {
	if fsys == nil {
		return nil, nil
	}
	var nodes []*yamldoc.Node
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return input.Errorf("%w", err)
		}
		if entry.IsDir() || !Named(name) {
			return nil
		}
		data, err := fs.ReadFile(fsys, name)
		if err != nil {
			return input.Errorf("%w", err)
		}
		docs, err := yamldoc.Parse(name, data)
		nodes = append(nodes, slices.DeleteFunc(docs, func(n *yamldoc.Node) bool {
			return Check(n) != nil || strings.HasPrefix(n.Get("apiVersion").Text, "kustomize.config.k8s.io/")
		})...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return documents(nodes)
}

// Named reports whether ReadFS takes a file of this name.
func Named(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file)))
}

func documents(nodes []*yamldoc.Node) ([]Document, error) {
	var docs []Document
	for _, n := range Flatten(nodes) {
		if err := Check(n); err != nil {
			return nil, err
		}
		object, err := n.JSON()
		if err != nil {
			return nil, err
		}
		docs = append(docs, Document{Pos: n.Pos, Object: object.(map[string]any)})
	}
	return docs, nil
}

// Check says why n is no API object, if it is none.
func Check(n *yamldoc.Node) error {
	if n.Kind != yamldoc.Map {
		return n.Pos.Errorf("expected an object with apiVersion and kind, found %s", n.Describe())
	}
	for _, key := range []string{"apiVersion", "kind"} {
		if v := n.Get(key); v != nil && v.Scalar() {
			continue
		}
		for _, e := range n.Entries {
			if _, near := input.Nearest(e.Key.Text, []string{key}); near && e.Key.Text != key {
				return e.Key.Pos.Errorf("%s", input.Unknown("field", e.Key.Text, []string{key}))
			}
		}
		return n.Pos.Errorf("the object has no %s", key)
	}
	return nil
}

// Flatten replaces each List, or typed list such as PodList, by its items.
func Flatten(nodes []*yamldoc.Node) []*yamldoc.Node {
	var flat []*yamldoc.Node
	for _, n := range nodes {
		kind, items := n.Get("kind"), n.Get("items")
		if kind == nil || items == nil || items.Scalar() || items.Kind == yamldoc.Map ||
			!strings.HasSuffix(kind.Text, "List") || n.Get("metadata").Get("name") != nil {
			flat = append(flat, n)
			continue
		}
		for _, item := range Flatten(items.Items) {
			flat = append(flat, typed(item, n))
		}
	}
	return flat
}

// typed gives an item the type of its list, as the API server leaves it out.
func typed(item, list *yamldoc.Node) *yamldoc.Node {
	kind, version := strings.TrimSuffix(list.Get("kind").Text, "List"), list.Get("apiVersion")
	if kind == "" || version == nil || item.Kind != yamldoc.Map || item.Get("kind") != nil || item.Get("apiVersion") != nil {
		return item
	}
	text := func(s string) *yamldoc.Node { return &yamldoc.Node{Pos: item.Pos, Kind: yamldoc.Text, Text: s} }
	whole := *item
	whole.Entries = append(slices.Clip(item.Entries),
		yamldoc.Entry{Key: text("apiVersion"), Value: version}, yamldoc.Entry{Key: text("kind"), Value: text(kind)})
	return &whole
}
