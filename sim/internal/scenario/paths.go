package scenario

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/gomodule"
)

// location is a file or a folder that a scenario names.
type location struct {
	// path is from the scenario's folder, or absolute for one in a module.
	path string
	// shown names it in errors. It is the same on every machine.
	shown string
}

// locate reads a path, which is from the file that states it or, if module is not nil, in that module.
func (c *fileCache) locate(n, module *Node) (location, error) {
	if module == nil {
		return c.locateFrom(n, nil, "")
	}
	return c.locateFrom(n, module, c.onDisk(module.FolderFrom(c.from)))
}

// locateSource reads the path of a sourceShape, whose module may be one that a program's go.mod requires.
func (c *fileCache) locateSource(n, source *Node, programs []Program) (location, error) {
	module, program := source.Get("module"), source.Get("program")
	switch {
	case program == nil:
		return c.locate(n, module)
	case module == nil:
		return location{}, program.Pos.Errorf(`program says whose go.mod gives the version of a module, so it needs the key "module"`)
	case len(programs) == 0:
		return location{}, program.Pos.Errorf("unknown program %q: the scenario has no programs", program.Text)
	}
	var names []string
	for _, p := range programs {
		if p.Name == program.Text {
			return c.locateFrom(n, module, p.Dir)
		}
		names = append(names, p.Name)
	}
	return location{}, program.Pos.Errorf("%s", input.Unknown("program", program.Text, names))
}

// locateFrom takes the module's version from the go.mod at or above the folder requirer.
func (c *fileCache) locateFrom(n, module *Node, requirer string) (location, error) {
	if path.IsAbs(n.Text) {
		return location{}, n.Pos.Errorf("cannot read %q: give the path from the scenario's folder, so that it works elsewhere too", n.Text)
	}
	if strings.Contains(n.Text, "://") {
		return location{}, n.Pos.Errorf("%q is remote, and a run uses no network; keep a copy in a local folder", n.Text)
	}
	if module == nil {
		name := path.Join(n.FolderFrom(c.from), n.Text)
		return location{name, filepath.Join(filepath.Dir(c.from), filepath.FromSlash(name))}, nil
	}
	if n.Text != "" && !filepath.IsLocal(n.Text) {
		return location{}, n.Pos.Errorf("%q leads out of the module %s", n.Text, module.Text)
	}
	root, err := gomodule.Dir(requirer, module.Text)
	if err != nil {
		return location{}, module.Pos.Errorf("module: %w", err)
	}
	return location{filepath.Join(root, n.Text), path.Join(module.Text, n.Text)}, nil
}

// onDisk makes a location's path absolute.
func (c *fileCache) onDisk(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.folder, filepath.FromSlash(name))
}
