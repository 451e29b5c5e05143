package scaffold

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

const (
	configFolder      = "config"
	controllerRuntime = "sigs.k8s.io/controller-runtime"
	// runtimeVersion is the controller-runtime that this module requires.
	runtimeVersion = "v0.25"
)

// project is a user's module. Its exported fields are for the templates.
type project struct {
	Module, Name string
	Manifests    []manifests
	// ConfigPackage is the Go package that embeds the manifests.
	ConfigPackage string

	fsys  fs.FS
	notes []string
}

// manifests is a folder under config, and the field of sim.System that takes it.
type manifests struct {
	Field, Folder string
	// Variable is the field's name, unless config has Go code with names of its own.
	Variable string
}

func readProject(fsys fs.FS) (*project, error) {
	data, err := fs.ReadFile(fsys, "go.mod")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, input.Errorf("there is no go.mod here; give the root of your controller's module")
	} else if err != nil {
		return nil, input.Errorf("%w", err)
	}
	mod, err := modfile.ParseLax("go.mod", data, nil)
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	if mod.Module == nil {
		return nil, input.Errorf("go.mod names no module")
	}
	unversioned, _, _ := module.SplitPathVersion(mod.Module.Mod.Path)
	p := &project{Module: mod.Module.Mod.Path, Name: path.Base(unversioned), ConfigPackage: configFolder, fsys: fsys}
	for _, required := range mod.Require {
		if m := required.Mod; m.Path == controllerRuntime && semver.Compare(m.Version, runtimeVersion) < 0 {
			p.notes = append(p.notes, fmt.Sprintf("ctrlsim needs controller-runtime %s, so go mod tidy will raise yours from %s", runtimeVersion, m.Version))
		}
	}
	prefix := ""
	if name := p.packageIn(configFolder); name != "" {
		p.ConfigPackage, prefix = name, "Simulated"
	}
	for _, m := range []struct {
		field, without string
		folders        []string
	}{
		{"CRDs", "if the project has any, run make manifests, and set CRDs", []string{"crd/bases", "crd", "crds"}},
		{"RBAC", "the manager may do anything until you set RBAC", []string{"rbac"}},
		{"Webhooks", "", []string{"webhook"}},
	} {
		i := slices.IndexFunc(m.folders, func(folder string) bool { return len(p.yamlIn(path.Join(configFolder, folder))) > 0 })
		if i >= 0 {
			p.Manifests = append(p.Manifests, manifests{Field: m.field, Folder: m.folders[i], Variable: prefix + m.field})
		} else if m.without != "" {
			p.notes = append(p.notes, fmt.Sprintf("nothing was found in %s/%s: %s", configFolder, m.folders[0], m.without))
		}
	}
	return p, nil
}

// yamlIn names a folder's YAML files, but for kustomize's own.
func (p *project) yamlIn(folder string) []string {
	found, _ := fs.Glob(p.fsys, folder+"/*.y*ml")
	return slices.DeleteFunc(found, func(name string) bool { return strings.HasPrefix(path.Base(name), "kustomiz") })
}

// goIn names a folder's Go files, but for tests.
func (p *project) goIn(folder string) []string {
	found, _ := fs.Glob(p.fsys, path.Join(folder, "*.go"))
	return slices.DeleteFunc(found, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

// packageIn gives the name of the Go package in a folder, or "".
func (p *project) packageIn(folder string) string {
	for _, name := range p.goIn(folder) {
		if file, _ := p.parse(token.NewFileSet(), name, parser.PackageClauseOnly); file != nil {
			return file.Name.Name
		}
	}
	return ""
}

// parse gives a file and its text, or nil if it is not Go.
func (p *project) parse(set *token.FileSet, name string, mode parser.Mode) (*ast.File, []byte) {
	data, err := fs.ReadFile(p.fsys, name)
	if err != nil {
		return nil, nil
	}
	file, err := parser.ParseFile(set, name, data, mode|parser.SkipObjectResolution)
	if err != nil {
		return nil, nil
	}
	return file, data
}

func (p *project) drop(field string) bool {
	before := len(p.Manifests)
	p.Manifests = slices.DeleteFunc(p.Manifests, func(m manifests) bool { return m.Field == field })
	return len(p.Manifests) < before
}

// dropWebhooks leaves the webhook configurations out, since one whose handler
// is missing would refuse every write.
func (p *project) dropWebhooks() {
	if p.drop("Webhooks") {
		p.notes = append(p.notes, "config/webhook is left out: set Webhooks once Setup registers every handler")
	}
}
