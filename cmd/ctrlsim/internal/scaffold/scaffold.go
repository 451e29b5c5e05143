// Package scaffold owns `ctrlsim init`: it reads a kubebuilder project, without
// building it, and writes a harness, a first scenario and a test.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Folder is where the harness goes, from the project's root.
const Folder = "test/sim"

// Scaffold is what to add to a project.
type Scaffold struct {
	Files []File
	// Found says what was worked out, and Notes what is left to the user.
	Found, Notes []string
}

// File is one file to create. Path has slashes, and starts at the project's root.
type File struct {
	Path string
	Data []byte
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote, "join": strings.Join}).
	ParseFS(templateFiles, "templates/*"))

// For works out the scaffold of the module at the root of project.
func For(ctx context.Context, project fs.FS) (*Scaffold, error) {
	p, err := readProject(project)
	if err != nil {
		return nil, err
	}
	w := p.wiring()
	if w.Webhooks == 0 || w.lostWebhook {
		p.dropWebhooks()
	}
	if err := p.checkManifests(ctx); err != nil {
		return nil, err
	}
	first, err := p.firstScenario(ctx, w)
	if err != nil {
		return nil, err
	}

	s := &Scaffold{Notes: slices.Concat(p.notes, w.Todo, first.Todo)}
	s.Found = []string{
		count(len(w.Schemes), "API package"), count(len(w.Setups)-w.Webhooks, "setup call"),
		count(w.Webhooks, "webhook"), count(len(first.Samples), "sample"),
	}
	for _, m := range p.Manifests {
		s.Found = append(s.Found, m.Field+" in "+path.Join(configFolder, m.Folder))
	}
	data := map[string]any{"Project": p, "Wiring": w, "Scenario": first, "Folder": Folder}
	if len(p.Manifests) > 0 {
		data["Config"] = w.imports.name(path.Join(p.Module, configFolder), p.ConfigPackage, p.ConfigPackage)
		err = s.add(configFolder+"/ctrlsim.go", "config.go.tmpl", data)
	}
	data["Imports"] = w.imports.groups(p.Module)
	return s, errors.Join(err,
		s.add(Folder+"/main.go", "main.go.tmpl", data),
		s.add(Folder+"/main_test.go", "main_test.go.tmpl", data),
		s.add(Folder+"/scenarios/first.yaml", "first.yaml.tmpl", data))
}

func (s *Scaffold) add(name, from string, data any) error {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, from, data); err != nil {
		return err
	}
	file := File{Path: name, Data: text.Bytes()}
	if path.Ext(name) == ".go" {
		var err error
		if file.Data, err = format.Source(file.Data); err != nil {
			return input.Errorf("cannot write %s from this project: %w", name, err)
		}
	}
	s.Files = append(s.Files, file)
	return nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
