package gobuild

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Built has the binaries that a process has built, by their requests. A parent hands it
// to the child that makes a run, which cannot build.
type Built map[string]Binary

var process struct {
	sync.Mutex
	built, inherited Built
}

// A receipt says what a binary was built from.
type receipt struct {
	Binary Binary
	// Folders has those whose files may change: all but the module cache's and the toolchain's.
	Folders []string
	State   string
}

// Current is Build, but spares the go command's second or two of finding nothing to
// do. It builds only if a folder of the program's sources, the go command, its settings
// or ctrlsim itself has changed since the last build.
//
// Under go test, reading those folders also tells the test cache that they are inputs.
// Without that, a cached pass would outlive a change to the program.
func Current(ctx context.Context, r Request) (Binary, error) {
	process.Lock()
	defer process.Unlock()
	if binary, known := process.inherited[r.key()]; known {
		return binary, nil
	}
	c, err := userCache()
	if err != nil {
		return Binary{}, err
	}
	var last receipt
	file := c.path("receipts", r.key())
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &last) != nil || last.State != stateOf(last.Folders) || touch(last.Binary.Path) != nil {
		if last, err = buildWithReceipt(ctx, r); err != nil {
			return Binary{}, err
		}
		// A receipt that is missing or cut short only costs a build.
		data, _ := json.Marshal(last)
		_, _ = os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644)
		c.prune("receipts", keptFolders)
	}
	if process.built == nil {
		process.built = Built{}
	}
	process.built[r.key()] = last.Binary
	return last.Binary, nil
}

func (r Request) key() string {
	return digest(r.Dir, r.Package, strings.Join(r.Tags, ","), r.LDFlags, fmt.Sprint(r.Cover))
}

// sourceFolders lists the folders in which a change may change the program.
func (b *builder) sourceFolders() []string {
	folders := []string{b.Dir}
	for _, p := range b.packages {
		if p.Module == nil {
			continue
		}
		// A module that is not in the module cache has no version in the name of its folder.
		if p.Module.Dir != "" && strings.Contains(p.Module.Dir, "@"+p.Module.Version) && p.Module.Version != "" {
			continue
		}
		folders = append(folders, p.Dir, p.Module.Dir)
		for _, file := range p.EmbedFiles {
			for folder := filepath.Dir(file); folder != "."; folder = filepath.Dir(folder) {
				folders = append(folders, filepath.Join(p.Dir, folder))
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// stateOf sums up what is in some folders, and what else decides a build in them.
func stateOf(folders []string) string {
	state := slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(entry string) bool { return !strings.HasPrefix(entry, "GO") })
	note := func(file string) {
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			state = append(state, file)
		} else if err == nil {
			state = append(state, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	// What cannot be found is left out, and so differs from when it could.
	self, _ := os.Executable()
	goCommand, _ := exec.LookPath("go")
	settings, _ := os.UserConfigDir()
	for _, file := range []string{self, goCommand, filepath.Join(settings, "go", "env"), os.Getenv("GOENV"), os.Getenv("GOWORK")} {
		note(file)
	}
	above := map[string]bool{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			note(filepath.Join(folder, entry.Name()))
		}
		for ; filepath.IsAbs(folder) && !above[folder]; folder = filepath.Dir(folder) {
			above[folder] = true
			note(filepath.Join(folder, "go.mod"))
			note(filepath.Join(folder, "go.work"))
		}
	}
	return digest(state...)
}

// Known returns what this process has built.
func Known() Built {
	process.Lock()
	defer process.Unlock()
	return maps.Clone(process.built)
}

// Inherit has Current give a parent's binaries as they are.
func Inherit(built Built) {
	process.Lock()
	defer process.Unlock()
	process.inherited = built
}
