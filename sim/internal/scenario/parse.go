package scenario

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// ErrManifests matches the error of Parse for a file that holds API objects
// and no scenario.
var ErrManifests = errors.New("the file holds API objects, not a scenario")

// Files reads a file beside the scenario.
type Files func(relativePath string) ([]byte, error)

// File is one scenario as it was written, with all its variants. It may be used
// from several goroutines.
type File struct {
	Name, Description, System string
	Pos                       input.Pos
	// Seed is for a run that is given none.
	Seed int64

	format *Format
	root   *Node
	files  Files
	folder string
}

// Parse returns the scenarios of a file, one for each document that is not
// empty. It finds the mistakes that need no system to be seen.
func (f *Format) Parse(file string, data []byte, files Files) ([]*File, error) {
	docs, err := yamldoc.Parse(file, data)
	if err != nil {
		return nil, err
	}
	if len(docs) > 0 && !slices.ContainsFunc(docs, func(n *Node) bool { return !isManifest(n) }) {
		return nil, docs[0].Pos.Errorf("%w: that has apiVersion %s and kind %s", ErrManifests, apiVersion, kindName)
	}
	bases := f.newExtender(file, files)
	for i, root := range docs {
		if docs[i], err = bases.extend(root); err != nil {
			return nil, err
		}
	}
	if err := checkWrittenSize(docs); err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	var parsed []*File
	taken := map[string]int{}
	for _, root := range docs {
		if err := f.checkDocument(root); err != nil {
			return nil, err
		}
		if err := claim(taken, "scenario", root.Get("name")); err != nil {
			return nil, err
		}
		seed := int64(1)
		if n := root.Get("seed"); n != nil {
			if seed, err = parseInteger(n); err != nil {
				return nil, n.Pos.Errorf("seed: %w", err)
			}
		}
		parsed = append(parsed, &File{
			Name:        Text(root.Get("name")),
			Description: strings.TrimSpace(Text(root.Get("description"))),
			System:      Text(root.Get("system")),
			Pos:         root.Pos,
			Seed:        seed,
			format:      f,
			root:        root,
			files:       files,
			folder:      folder,
		})
	}
	return parsed, nil
}

// isManifest tells an API object from a scenario, even from one whose
// apiVersion or kind has a slip in it.
func isManifest(n *Node) bool {
	if manifest.Check(n) != nil || Text(n.Get("kind")) == kindName {
		return false
	}
	return n.Get("metadata") != nil || FirstOf(n, "name", "duration", "timeline") == nil
}

func (f *Format) checkDocument(root *Node) error {
	if root.Kind != yamldoc.Map {
		return root.Pos.Errorf("expected a scenario, which is a map with apiVersion and kind, found %s", root.Describe())
	}
	if isManifest(root) {
		return root.Pos.Errorf("this %s is not a scenario: put it under a step's apply", Text(root.Get("kind")))
	}
	// The version comes first, since another one may have other keys.
	for _, name := range []string{"apiVersion", "kind"} {
		if n := root.Get(name); n != nil {
			if err := f.scenario.member(name).check(n, name, final); err != nil {
				return err
			}
		}
	}
	if err := f.scenario.check(Without(root, "variants"), "a scenario", written); err != nil {
		return err
	}
	if n := root.Get("params"); n != nil && n.Scalar() {
		return n.Pos.Errorf("params: expected a map, found %s", n.Describe())
	}
	for _, e := range entries(root.Get("params")) {
		if err := checkParamName(e.Key); err != nil {
			return err
		}
	}
	if err := checkVariants(root, f.variant); err != nil {
		return err
	}
	return cmp.Or(checkProgramNames(root), checkClusterNames(root))
}

// claim takes a scenario's or a variant's name, which must be new and fit on a line.
func claim(taken map[string]int, what string, name *Node) error {
	if strings.TrimSpace(name.Text) == "" || strings.ContainsFunc(name.Text, unicode.IsControl) {
		return name.Pos.Errorf("%s name %q: a name is one line of text", what, name.Text)
	}
	if line, twice := taken[name.Text]; twice {
		return name.Pos.Errorf("duplicate %s name %q (the first is on line %d)", what, name.Text, line)
	}
	taken[name.Text] = name.Pos.Line
	return nil
}

// Params names the params, in the file's order.
func (f *File) Params() []string { return keysOf(f.root.Get("params")) }

func keysOf(n *Node) []string {
	var all []string
	for _, e := range entries(n) {
		all = append(all, e.Key.Text)
	}
	return all
}

// Without copies a map, less some keys.
func Without(n *Node, keys ...string) *Node {
	rest := *n
	rest.Entries = slices.DeleteFunc(slices.Clone(n.Entries), func(e yamldoc.Entry) bool { return slices.Contains(keys, e.Key.Text) })
	return &rest
}
