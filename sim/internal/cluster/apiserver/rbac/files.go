package rbac

import (
	"io/fs"
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// ReadFS returns the objects of fsys that would be deployed. A file beside a
// kustomization counts only if one lists it, so a binding that is commented out
// grants nothing.
func ReadFS(fsys fs.FS) ([]manifest.Document, error) {
	docs, err := manifest.ReadFS(fsys)
	if err != nil {
		return nil, err
	}
	kustomizations := map[string]*yamldoc.Node{}
	listed := map[string]bool{}
	for _, doc := range docs {
		dir := path.Dir(doc.Pos.File)
		if _, done := kustomizations[dir]; !done {
			if kustomizations[dir], err = readKustomization(fsys, dir); err != nil {
				return nil, err
			}
			if resources := kustomizations[dir].Get("resources"); resources != nil {
				for _, item := range resources.Items {
					listed[path.Join(dir, item.Text)] = true
				}
			}
		}
	}
	docs = slices.DeleteFunc(docs, func(doc manifest.Document) bool {
		return kustomizations[path.Dir(doc.Pos.File)] != nil && !listed[doc.Pos.File]
	})
	for _, doc := range docs {
		if doc.Object["apiVersion"] != rbacv1.SchemeGroupVersion.String() {
			continue
		}
		for _, key := range []string{"patches", "patchesStrategicMerge", "patchesJson6902", "replacements"} {
			if edits := kustomizations[path.Dir(doc.Pos.File)].Get(key); edits != nil && len(edits.Items) > 0 {
				return nil, edits.Pos.Errorf("%s may change these roles, and ctrlsim does not run kustomize: give it the output of `kustomize build`", key)
			}
		}
	}
	return docs, nil
}

// readKustomization returns nil for a folder that has none.
func readKustomization(fsys fs.FS, dir string) (*yamldoc.Node, error) {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		file := path.Join(dir, name)
		if _, err := fs.Stat(fsys, file); err != nil {
			continue
		}
		data, err := fs.ReadFile(fsys, file)
		if err != nil {
			return nil, input.Errorf("%w", err)
		}
		nodes, err := yamldoc.Parse(file, data)
		if err != nil || len(nodes) == 0 {
			return nil, err
		}
		return nodes[0], nil
	}
	return nil, nil
}
