package sim

import (
	"io/fs"

	"github.com/ctrlsim/ctrlsim/sim/internal/run"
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

// Programs returns the names of the programs that any variant has, sorted.
func (s *Scenario) Programs() []string { return s.file.Programs() }

// Seed returns the seed of a run that is given none.
func (s *Scenario) Seed() int64 { return s.file.Seed }

// Source returns the bytes of the whole file. They must not be modified.
func (s *Scenario) Source() []byte { return s.source }

// ReadFile reads a file beside the scenario, as its steps do.
func (s *Scenario) ReadFile(relativePath string) ([]byte, error) { return s.files(relativePath) }

// Schema returns the JSON Schema of scenario files.
func Schema() []byte { return run.Format.Schema() }

// Parse reads every scenario in data. File names it in errors, and read gives
// the files that its steps name.
func Parse(file string, data []byte, read func(relativePath string) ([]byte, error)) ([]*Scenario, error) {
	if read == nil {
		read = func(string) ([]byte, error) { return nil, fs.ErrNotExist }
	}
	parsed, err := run.Format.Parse(file, data, read)
	if err != nil {
		return nil, err
	}
	scenarios := make([]*Scenario, len(parsed))
	for i, one := range parsed {
		scenarios[i] = &Scenario{file: one, source: data, files: read}
	}
	return scenarios, nil
}
