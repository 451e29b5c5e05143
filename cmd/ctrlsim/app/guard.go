package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/atomicfile"
	"github.com/ctrlsim/ctrlsim/internal/input"
)

// output is a file that a command is to write. An empty path stands for none.
type output struct {
	flag, path string
	kind       fileKind
	// newFolder says that the command makes the file's folder if there is none.
	newFolder bool
}

// destination is where an output or a standard stream ends up, however its path is spelled.
type destination struct {
	label string
	// file is nil if there is none yet. Then folder and name say where it will be.
	file, folder fs.FileInfo
	name         string
}

// guard refuses, before any work is done, an output that could not be written,
// or that would replace an input, another output, or a file of another kind.
// Standard output and error are outputs too where the shell has sent them to a file.
//
// Finding the files that steps read takes as long as validating, so readBySteps,
// which may be nil, is called only if some output has content to lose.
func (c *cli) guard(read inputs, readBySteps func() inputs, outputs ...output) error {
	streams := redirected()
	var files []destination
	for _, o := range outputs {
		if o.path == "" {
			continue
		}
		d, err := c.locate(o)
		if err != nil {
			return input.Errorf("%w", err)
		}
		for _, other := range append(streams, files...) {
			if d.same(other) {
				return input.Errorf("%s and %s are the same file", other.label, d.label)
			}
		}
		files = append(files, d)
	}
	for _, d := range append(files, streams...) {
		if d.file == nil || !d.file.Mode().IsRegular() {
			continue
		}
		if readBySteps != nil && d.file.Size() > 0 {
			read, readBySteps = slices.Concat(read, readBySteps()), nil
		}
		for _, in := range read {
			if os.SameFile(d.file, in.info) {
				return input.Errorf("%s would overwrite %s, which this command reads", d.label, in.name)
			}
		}
	}
	for _, o := range outputs {
		if err := o.checkKind(); err != nil {
			return err
		}
	}
	return nil
}

// guardScenarios is guard for a command that reads the scenarios of tasks, which args name.
func (c *cli) guardScenarios(args []string, tasks []task, more inputs, outputs ...output) error {
	return c.guard(slices.Concat(inputsOf(args, c.systems), more), func() inputs { return readBySteps(tasks) }, outputs...)
}

// redirected gives the standard streams that lead to a file. The two may share one.
func redirected() (streams []destination) {
	for i, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() {
			streams = append(streams, destination{label: []string{"standard output", "standard error"}[i], file: info})
		}
	}
	return streams
}

func (c *cli) locate(o output) (destination, error) {
	d := destination{label: o.flag + " " + o.path}
	var err error
	c.interrupts.after(func() { err = atomicfile.Check(o.path) }) // it makes a file, and removes it
	if o.newFolder && errors.Is(err, fs.ErrNotExist) {
		return d, nil
	}
	if err != nil {
		return d, err
	}
	if info, err := os.Stat(o.path); err == nil {
		d.file = info
		return d, nil
	}
	target, err := atomicfile.Target(o.path)
	if err != nil {
		return d, err
	}
	// These systems take no notice of case, unless their disks were set up to.
	if d.name = filepath.Base(target); runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		d.name = strings.ToLower(d.name)
	}
	d.folder, err = os.Stat(filepath.Dir(target))
	return d, err
}

// same is false for a terminal or the null device, which hold nothing to lose.
func (d destination) same(other destination) bool {
	if d.file != nil {
		return os.SameFile(d.file, other.file) && d.file.Mode()&fs.ModeCharDevice == 0
	}
	return d.name == other.name && os.SameFile(d.folder, other.folder)
}

func (o output) checkKind() error {
	if info, err := os.Stat(o.path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || o.kind.matches == nil {
		return nil
	}
	f, err := os.Open(o.path)
	if err != nil {
		return input.Errorf("%s: cannot tell what it would overwrite: %w", o.flag, err)
	}
	defer f.Close()
	if !o.kind.matches(f) {
		return input.Errorf("%s would overwrite %s, which is not %s; name another file, or remove this one", o.flag, o.path, o.kind.name)
	}
	return nil
}
