package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// project is a user's module, and what has been learnt of it. Paths in it have
// slashes, and start at its root.
type project struct {
	dir string
	// name is the last element of module, without a major version.
	module, name string
	files        []string
	parsed       map[string]manifestFile

	found, notes, read []string
}

func readProject(dir string) (*project, error) {
	p := &project{dir: dir, parsed: map[string]manifestFile{}}
	data, err := p.readFile("go.mod")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, input.Errorf("there is no go.mod here; give the root of your operator's module")
	} else if err != nil {
		return nil, input.Errorf("%w", err)
	}
	if p.module = modfile.ModulePath(data); p.module == "" {
		return nil, input.Errorf("go.mod names no module")
	}
	unversioned, _, _ := module.SplitPathVersion(p.module)
	p.name, p.files = path.Base(unversioned), p.filesIn(".")
	return p, nil
}

// onDisk gives the path by which to open a file of the project.
func (p *project) onDisk(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// readFile reads a regular file no larger than a scenario may read, and drops its byte-order mark.
func (p *project) readFile(name string) ([]byte, error) {
	info, err := os.Stat(p.onDisk(name))
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > yamldoc.MaxBytes {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", name, yamldoc.MaxBytes>>20)
	}
	p.read = append(p.read, p.onDisk(name))
	data, err := os.ReadFile(p.onDisk(name))
	return []byte(strings.TrimPrefix(string(data), "\ufeff")), err
}

// filesIn lists the files in and below a folder, but for other modules' and those that Go ignores.
func (p *project) filesIn(folder string) (files []string) {
	_ = fs.WalkDir(os.DirFS(p.onDisk(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil || name == ".": // what cannot be read is not a candidate
		case !entry.IsDir():
			files = append(files, path.Join(folder, name))
		case base[0] == '.' || base[0] == '_' || slices.Contains([]string{"vendor", "testdata", "node_modules"}, base),
			p.has(path.Join(folder, name, "go.mod")):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

func (p *project) has(name string) bool {
	_, err := os.Stat(p.onDisk(name))
	return err == nil
}

// relative turns a flag's path into one from the root.
func (p *project) relative(name string) string {
	if root, err := filepath.Abs(p.dir); err == nil && filepath.IsAbs(name) {
		if inside, err := filepath.Rel(root, name); err == nil {
			name = inside
		}
	}
	return path.Clean(filepath.ToSlash(name))
}

// tell records a choice that the project's files settle.
func (p *project) tell(what, value, why string) {
	p.found = append(p.found, fmt.Sprintf("%-8s %s (%s)", what, value, why))
}

// guess records a choice that may be wrong. The flag of the same name overrides it.
func (p *project) guess(flag, value, why string) {
	p.tell(flag, value, fmt.Sprintf("a guess: %s; --%s overrides it", why, flag))
}

func (p *project) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// undecided is the error for a choice with several answers.
func undecided(question, flag string, candidates []string) error {
	return input.Errorf("cannot tell %s; give one of these with --%s:\n  %s", question, flag, strings.Join(candidates, "\n  "))
}

// within reports whether name is folder, or lies below it.
func within(folder, name string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// below reports whether a path leads through a folder with one of these names.
func below(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(part string) bool { return slices.Contains(folders, part) })
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
