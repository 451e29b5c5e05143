package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Kustomize returns the objects that `kubectl kustomize` prints for a folder.
func Kustomize(s Source) ([]*yamldoc.Node, error) {
	return once(s, "kustomize", func(r *rendering) ([]*yamldoc.Node, error) {
		if f := r.read(s.Path); !f.folder {
			return nil, cmp.Or(f.err, errors.New("expected the folder of a kustomization, found a file"))
		}
		data, err := r.stored(r.kustomize)
		if err != nil {
			return nil, err
		}
		return yamldoc.Parse(s.Name+" (rendered)", data)
	})
}

func (r *rendering) kustomize() ([]byte, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the command has it
	resources, err := krusty.MakeKustomizer(options).Run(tree{filesys.MakeEmptyDirInMemory(), r}, r.Path)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), filepath.Dir(r.Path), filepath.Dir(r.Name)))
	}
	return resources.AsYaml()
}

// tree shows a Source to kustomize, which only ever reads. The embedded file system is empty.
type tree struct {
	filesys.FileSystem
	*rendering
}

func (t tree) IsDir(path string) bool  { return t.read(path).folder }
func (t tree) Exists(path string) bool { return t.IsDir(path) || t.read(path).err == nil }

func (t tree) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	path = filepath.Clean(path)
	switch f := t.read(path); {
	case f.folder:
		return filesys.ConfirmedDir(path), "", nil
	case f.err != nil:
		return "", "", fmt.Errorf("%s: %w", path, f.err)
	}
	return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
}

func (t tree) ReadFile(path string) ([]byte, error) {
	f := t.read(filepath.Clean(path))
	if f.err != nil {
		return nil, f.err
	}
	if t.refusal = t.vet(path, f.data); t.refusal != nil {
		return nil, t.refusal
	}
	return f.data, nil
}

var anchor = regexp.MustCompile(`&[\w-]+\s`)

// vet refuses a file before kustomize acts on it: that has no way to turn off downloads,
// and no limit on what aliases expand to.
func (t tree) vet(path string, data []byte) error {
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	if !isKustomization && !bytes.Contains(data, []byte(konfig.BuiltinPluginApiVersion)) && !anchor.Match(data) {
		return nil
	}
	relative, _ := filepath.Rel(t.Path, path) // both are absolute
	docs, err := yamldoc.Parse(filepath.Join(t.Name, relative), data)
	if err != nil && (isKustomization || strings.Contains(err.Error(), "the limit of")) {
		return err // any other file may be a generator's, and no YAML at all
	}
	for _, doc := range docs {
		if version := doc.Get("apiVersion"); isKustomization || version != nil && version.Text == konfig.BuiltinPluginApiVersion {
			if key, target := findRemote(doc, nil); target != "" {
				return key.Pos.Errorf("%s: %q is remote, and a run uses no network; keep a copy in a local folder", key.Text, target)
			}
		}
	}
	return nil
}

var (
	// pathKeys are those under which kustomize and its built-in plugins take paths. It ignores their case.
	pathKeys = strings.Fields(`resources bases components crds configurations generators transformers validators
		patchesstrategicmerge path paths files envs env targetfilepath`)
	remote = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::|[a-z][a-z0-9+.-]*://|[a-z][\w.-]*@[\w.-]+[:/]|github\.com[/:])\S*$`)
)

// findRemote looks for a URL or a Git address in n, which stands under a key.
func findRemote(n, under *yamldoc.Node) (key *yamldoc.Node, target string) {
	children := n.Items
	if n.Scalar() && under != nil && slices.Contains(pathKeys, strings.ToLower(under.Text)) {
		if remote.MatchString(n.Text) {
			return under, n.Text
		}
		// A plugin's configuration may stand in place of its path.
		docs, _ := yamldoc.Parse("", []byte(n.Text))
		children = slices.DeleteFunc(docs, func(doc *yamldoc.Node) bool {
			version := doc.Get("apiVersion")
			return version == nil || version.Text != konfig.BuiltinPluginApiVersion
		})
	}
	for _, child := range children {
		if _, target := findRemote(child, under); target != "" {
			return under, target
		}
	}
	for _, e := range n.Entries {
		// The keys of these maps are the user's own.
		if name := strings.ToLower(e.Key.Text); strings.HasSuffix(name, "annotations") || strings.HasSuffix(name, "labels") {
			continue
		}
		if key, target := findRemote(e.Value, e.Key); target != "" {
			return key, target
		}
	}
	return nil, ""
}
