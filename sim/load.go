package sim

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Load reads a file that holds one scenario.
func Load(path string) (*Scenario, error) {
	scenarios, err := LoadAll(path)
	if err != nil {
		return nil, err
	}
	if len(scenarios) != 1 {
		return nil, input.Pos{File: path}.Errorf("holds %d scenarios, and Load reads one; use LoadAll", len(scenarios))
	}
	return scenarios[0], nil
}

// LoadAll reads every scenario in a file, or in the YAML files of a folder and
// those below it. In a folder, files of other API objects are passed over, and so
// are the files of Helm charts and kustomizations.
func LoadAll(path string) ([]*Scenario, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	var scenarios []*Scenario
	if info.IsDir() {
		scenarios, err = loadFolder(os.DirFS(path), func(name string) ([]*Scenario, error) {
			return loadFromDisk(filepath.Join(path, filepath.FromSlash(name)))
		})
	} else {
		scenarios, err = loadFromDisk(path)
	}
	if err == nil && len(scenarios) == 0 {
		err = input.Pos{File: path}.Errorf("holds no scenario")
	}
	return scenarios, err
}

// Embedded reads the scenarios in s.Scenarios.
func (s System) Embedded() ([]*Scenario, error) {
	if s.Scenarios == nil {
		return nil, nil
	}
	return loadFolder(s.Scenarios, func(name string) ([]*Scenario, error) {
		return loadFile(name, yamldoc.BesideIn(s.Scenarios, name))
	})
}

func loadFolder(folder fs.FS, load func(name string) ([]*Scenario, error)) ([]*Scenario, error) {
	var all []*Scenario
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return input.Errorf("%w", err)
		}
		if name != "." && strings.HasPrefix(entry.Name(), ".") {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if extension := strings.ToLower(path.Ext(name)); entry.IsDir() || extension != ".yaml" && extension != ".yml" {
			return nil
		}
		if inChartOrKustomization(folder, name) {
			if data, err := fs.ReadFile(folder, name); err == nil && !mentionsScenario(data) {
				return nil
			}
		}
		scenarios, err := load(name)
		if errors.Is(err, scenario.ErrManifests) {
			return nil
		}
		all = append(all, scenarios...)
		return err
	})
	return all, err
}

// inChartOrKustomization reports whether a file lies among YAML files that need be no API objects.
func inChartOrKustomization(folder fs.FS, name string) bool {
	for name != "." {
		name = path.Dir(name)
		for _, mark := range []string{"Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"} {
			if _, err := fs.Stat(folder, path.Join(name, mark)); err == nil {
				return true
			}
		}
	}
	return false
}

// mentionsScenario holds for a scenario even in UTF-16, or with a slip in its apiVersion or its kind.
func mentionsScenario(data []byte) bool {
	text := strings.ReplaceAll(string(data), "\x00", "")
	return strings.Contains(text, "ctrlsim.dev/v1") || strings.Contains(text, "kind: Scenario")
}

func loadFromDisk(name string) ([]*Scenario, error) {
	scenarios, err := loadFile(name, yamldoc.Beside(name))
	if err != nil {
		return nil, err
	}
	// Parse leaves this out, as each run's process parses the file again for one variant.
	files := make([]*scenario.File, len(scenarios))
	for i, s := range scenarios {
		files[i] = s.file
	}
	if err := scenario.CheckSize(files); err != nil {
		return nil, err
	}
	return scenarios, nil
}

func loadFile(name string, files scenario.Files) ([]*Scenario, error) {
	data, err := files(filepath.Base(name))
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	return Parse(name, data, files)
}
