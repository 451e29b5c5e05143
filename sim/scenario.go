package sim

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Scenario is a scenario that has been read, but not yet checked against a System.
type Scenario struct {
	file   *scenario.File
	source []byte
	files  scenario.Files
}

// Name returns the scenario's name.
func (s *Scenario) Name() string { return s.file.Name }

// Description returns what the scenario says of itself.
func (s *Scenario) Description() string { return s.file.Description }

// System returns the name of the System that the scenario is for.
func (s *Scenario) System() string { return s.file.System }

// File returns the path that the scenario was read from.
func (s *Scenario) File() string { return s.file.Pos.File }

// Variants returns the names of the variants, "default" first.
func (s *Scenario) Variants() []string { return s.file.Variants() }

// Params returns the names of the params.
func (s *Scenario) Params() []string { return s.file.Params() }

// Source returns the bytes of the scenario's file, and a function that reads
// the files that it names.
func (s *Scenario) Source() (data []byte, read func(relativePath string) ([]byte, error)) {
	return s.source, s.files
}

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
// those below it. In a folder, files of other API objects are passed over.
func LoadAll(path string) ([]*Scenario, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	var scenarios []*Scenario
	if info.IsDir() {
		scenarios, err = loadFolder(os.DirFS(path), func(name string) ([]*Scenario, error) {
			return loadFromDisk(filepath.Join(path, filepath.FromSlash(name)), true)
		})
	} else {
		scenarios, err = loadFromDisk(path, false)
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
		return loadFile(name, true, func(relative string) ([]byte, error) {
			return fs.ReadFile(s.Scenarios, path.Join(path.Dir(name), relative))
		})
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
		scenarios, err := load(name)
		all = append(all, scenarios...)
		return err
	})
	return all, err
}

func loadFromDisk(file string, inFolder bool) ([]*Scenario, error) {
	return loadFile(file, inFolder, func(relative string) ([]byte, error) {
		if !filepath.IsAbs(relative) {
			relative = filepath.Join(filepath.Dir(file), relative)
		}
		return readFile(relative)
	})
}

func loadFile(name string, inFolder bool, files scenario.Files) ([]*Scenario, error) {
	data, err := files(filepath.Base(name))
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	parsed, err := scenario.Parse(name, data, files)
	if err != nil {
		if inFolder && holdsOtherObjects(name, data) {
			return nil, nil
		}
		return nil, err
	}
	scenarios := make([]*Scenario, len(parsed))
	for i, file := range parsed {
		scenarios[i] = &Scenario{file: file, source: data, files: files}
	}
	return scenarios, nil
}
