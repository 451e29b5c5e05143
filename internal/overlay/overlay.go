// Package overlay owns the patched build: ctrlsim's edits to the standard
// library, and the go command that applies them. The edits are made to copies
// of the user's own source files, which `go build -overlay` then reads in place
// of the originals; the toolchain is never written to.
package overlay

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// patchedFiles returns the text of every edited or added file, by its path under GOROOT/src.
func patchedFiles(t toolchain) (map[string]string, error) {
	release := version.Lang(strings.Fields(t.GOVERSION + " ?")[0])
	if !slices.Contains(releases, release) {
		return nil, input.Errorf("the patched build is tested on %s, and this go command is %s: choose one of those with GOTOOLCHAIN",
			strings.Join(releases, " and "), t.GOVERSION)
	}
	files := map[string]string{}
	for _, p := range patches {
		for _, e := range p.edits {
			if !e.isFor(release) {
				continue
			}
			source, ok := files[e.file]
			if !ok {
				data, err := os.ReadFile(filepath.Join(t.GOROOT, "src", e.file))
				if err != nil {
					return nil, input.Errorf("cannot patch %s: %w", t.GOVERSION, err)
				}
				source = string(data)
			}
			var err error
			if files[e.file], err = e.apply(source); err != nil {
				return nil, input.Errorf("cannot patch %s in %s so that %s: %w; use an unmodified Go release", t.GOVERSION, t.GOROOT, p.reason, err)
			}
		}
	}
	for file, name := range addedFiles {
		data, err := added.ReadFile("added/" + name + ".go.txt")
		if err != nil {
			return nil, err
		}
		files[file] = string(data)
	}
	return files, nil
}

// An overlay is a folder of patched files.
type overlay struct {
	// file is the value of the -overlay flag.
	file string
	// goroot is the name by which the go command must know the toolchain.
	goroot string
}

// prepare returns the toolchain's overlay, and writes it under cache unless it is there.
func prepare(t toolchain, cache string) (overlay, error) {
	files, err := patchedFiles(t)
	if err != nil {
		return overlay{}, err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, t.GOROOT, t.inModuleCache())
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintln(sum, name, len(files[name]), files[name])
	}
	dir := filepath.Join(cache, fmt.Sprintf("%x", sum.Sum(nil)[:12]))
	o := overlay{file: filepath.Join(dir, "overlay.json"), goroot: t.GOROOT}
	if t.inModuleCache() {
		// The go command takes no overlay for a path in the module cache.
		o.goroot = filepath.Join(dir, "goroot")
	}
	if _, err := os.Stat(o.file); err == nil {
		return o, nil
	}

	if err := os.MkdirAll(cache, 0o755); err != nil {
		return overlay{}, err
	}
	draft, err := os.MkdirTemp(cache, "draft-")
	if err != nil {
		return overlay{}, err
	}
	defer os.RemoveAll(draft)
	if err := o.write(draft, t, files); err != nil {
		return overlay{}, err
	}
	if err := os.Rename(draft, dir); err != nil {
		if _, missing := os.Stat(o.file); missing != nil { // else another build was faster
			return overlay{}, err
		}
	}
	return o, nil
}

// write fills the folder draft, which will then be given the overlay's name.
func (o overlay) write(draft string, t toolchain, files map[string]string) error {
	replace := map[string]string{}
	for name, text := range files {
		flat := strings.ReplaceAll(name, "/", "_")
		replace[filepath.Join(o.goroot, "src", name)] = filepath.Join(filepath.Dir(o.file), flat)
		if err := os.WriteFile(filepath.Join(draft, flat), []byte(text), 0o644); err != nil {
			return err
		}
	}
	if o.goroot != t.GOROOT {
		if err := os.Symlink(t.GOROOT, filepath.Join(draft, filepath.Base(o.goroot))); err != nil {
			return err
		}
	}
	data, err := json.MarshalIndent(map[string]map[string]string{"Replace": replace}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(draft, filepath.Base(o.file)), data, 0o644)
}
