package gobuild

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/cachedir"
)

// Of each kind of thing in the cache, the most recently used stay, and so does
// whatever a run may still need.
const (
	keptBinaries = 12
	keptFolders  = 200
	keptFor      = 2 * time.Hour
)

// cache is the folder of built programs, and of the sources that go into them.
type cache string

func userCache() (cache, error) {
	dir, err := os.UserCacheDir()
	return cache(filepath.Join(dir, "ctrlsim", "programs")), err
}

func (c cache) path(parts ...string) string { return filepath.Join(string(c), filepath.Join(parts...)) }

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}

func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}

// folder returns a folder with the files, which is named by their content.
func (c cache) folder(kind string, files map[string]string) (string, error) {
	var content []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content = append(content, name, files[name])
	}
	dir := c.path(kind, digest(content...))
	if touch(dir) == nil {
		return dir, nil
	}
	if err := os.MkdirAll(c.path(kind), 0o755); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(c.path(kind), "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	for name, text := range files {
		file := filepath.Join(draft, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			return "", err
		}
	}
	if err := os.Rename(draft, dir); err != nil && touch(dir) != nil { // else another build was faster
		return "", err
	}
	c.prune(kind, keptFolders)
	return dir, nil
}

// binary has build bring a file up to date, and returns a name for the result
// that no later build changes: a run may start its program again at any time.
func (c cache) binary(ctx context.Context, key string, build func(output string) error) (string, error) {
	if err := errors.Join(os.MkdirAll(c.path("bin"), 0o755), os.MkdirAll(c.path("locks"), 0o755)); err != nil {
		return "", err
	}
	unlock, err := lock(ctx, c.path("locks", key[:2]))
	if err != nil {
		return "", err
	}
	defer unlock()
	// The go command leaves an output that is up to date, and otherwise puts a new file in its place.
	output := c.path("bin", key)
	if err := build(output); err != nil {
		return "", err
	}
	built, err := os.Stat(output)
	if err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		name := output + "-" + strconv.Itoa(n)
		if kept, err := os.Stat(name); err == nil && os.SameFile(kept, built) {
			return name, touch(name)
		} else if err != nil {
			err = errors.Join(os.Link(output, name), touch(name))
			c.prune("bin", 2*keptBinaries) // most have two names
			return name, err
		}
	}
}

// prune removes what has gone unused for longest. What it fails to remove is left for next time.
func (c cache) prune(kind string, keep int) {
	for _, info := range cachedir.Surplus(c.path(kind), keep) {
		if time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(c.path(kind, info.Name()))
		}
	}
}
