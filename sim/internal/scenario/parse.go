package scenario

import (
	"errors"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// ErrManifests matches the error of Parse for a file that holds API objects
// and no scenario.
var ErrManifests = errors.New("the file holds API objects, not a scenario")

// Files reads a file beside the scenario.
type Files func(relativePath string) ([]byte, error)

// File is one scenario as it was written, with all its variants.
type File struct {
	Name, Description, System string
	Pos                       input.Pos
}

// Input is what a system and the command line add to a File.
type Input struct {
	Variant  string
	Set      map[string]string
	Catalog  *catalog.Catalog
	Models   []string
	Measures []string
}

var errUnbuilt = errors.New("scenarios cannot be read yet")

// Parse returns the scenarios of a file.
func Parse(file string, data []byte, files Files) ([]*File, error) { return nil, errUnbuilt }

// Variants names the variants, "default" first.
func (f *File) Variants() []string { return nil }

// Params names the params.
func (f *File) Params() []string { return nil }

// Plan gives one variant.
func (f *File) Plan(in Input) (*Plan, error) { return nil, errUnbuilt }
