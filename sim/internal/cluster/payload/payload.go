// Package payload writes the files of a ConfigMap, Secret, projected or downward API
// volume in the kubelet's layout, on which programs that watch their files rely:
//
//	..2030_01_01_00_00_00.1/tls.crt   the files, in a folder named for the time
//	..data -> ..2030_01_01_00_00_00.1 swapped by one rename
//	tls.crt -> ..data/tls.crt         one link for each name at the top
package payload

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const dataLink = "..data"

// File is one file's content and permissions.
type File struct {
	Data string
	Mode fs.FileMode
}

// Files is a volume's content, by relative path.
type Files map[string]File

// Write puts the files into a folder as they are, dated now. Their owner can always read them.
func (f Files) Write(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !filepath.IsLocal(name) || strings.HasPrefix(name, "..") {
			return fmt.Errorf("the path %q leaves its volume", name)
		}
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(f[name].Data), 0o600); err != nil {
			return err
		}
		if err := errors.Join(os.Chmod(path, f[name].Mode.Perm()|0o400), os.Chtimes(path, time.Now(), time.Now())); err != nil {
			return err
		}
	}
	return nil
}

// Swap puts the files in the place of those that a volume's folder had. Each call for a folder needs a new serial number.
func (f Files) Swap(folder string, had Files, serial int) error {
	in := func(name string) string { return filepath.Join(folder, name) }
	former, _ := os.Readlink(in(dataLink)) // there is none at first
	current := fmt.Sprintf("..%s.%d", time.Now().UTC().Format("2006_01_02_15_04_05"), serial)
	if err := f.Write(in(current)); err != nil {
		return err
	}
	errs := []error{os.Symlink(current, in(dataLink+"_tmp")), os.Rename(in(dataLink+"_tmp"), in(dataLink))}
	before, after := had.tops(), f.tops()
	for _, name := range after {
		if !slices.Contains(before, name) {
			errs = append(errs, os.Symlink(filepath.Join(dataLink, name), in(name)))
		}
	}
	for _, name := range before {
		if !slices.Contains(after, name) {
			errs = append(errs, os.Remove(in(name)))
		}
	}
	if former != "" {
		errs = append(errs, os.RemoveAll(in(former)))
	}
	return errors.Join(errs...)
}

// tops returns the names at the top of the volume.
func (f Files) tops() (names []string) {
	for path := range f {
		top, _, _ := strings.Cut(path, "/")
		names = append(names, top)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
