package gobuild

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// Built has the binaries that a process has built, by their requests. A parent hands it
// to the child that makes a run, so that each run need not ask the go command again.
type Built map[string]Binary

var current struct {
	sync.Mutex
	built Built
	// sources has the folders that each binary was built from, and state what they held then.
	// A binary that was handed down has neither.
	sources map[string][]string
	state   map[string][sha256.Size]byte
}

// Current is Build, but asks the go command again only if a file has changed in one of
// the folders of the program's packages, other than those of the module cache.
//
// Under go test, reading those folders also tells the test cache that they are inputs.
// Without that, a cached pass would outlive a change to the program.
func Current(ctx context.Context, r Request) (Binary, error) {
	key := fmt.Sprintf("%q %q %q %q %t", r.Dir, r.Package, r.Tags, r.LDFlags, r.Cover)
	current.Lock()
	defer current.Unlock()
	if binary, known := current.built[key]; known && (current.sources[key] == nil || current.state[key] == stateOf(current.sources[key])) {
		return binary, nil
	}
	list := exec.CommandContext(ctx, "go", "list", "-e", "-deps", "-tags", strings.Join(r.Tags, ","), "-f",
		`{{with .Module}}{{if or .Main (and .Replace (not .Replace.Version))}}{{.Dir}}{{"\n"}}{{$.Dir}}{{end}}{{end}}`, r.Package)
	list.Dir = r.Dir
	listed, _ := list.Output() // the build says what is wrong
	sources := append(strings.FieldsFunc(string(listed), func(c rune) bool { return c == '\n' }), r.Dir)
	slices.Sort(sources)
	sources = slices.Compact(sources)
	state := stateOf(sources)
	binary, err := Build(ctx, r)
	if err != nil {
		return Binary{}, err
	}
	if current.sources == nil {
		current.sources, current.state = map[string][]string{}, map[string][sha256.Size]byte{}
	}
	if current.built == nil {
		current.built = Built{}
	}
	current.built[key], current.sources[key], current.state[key] = binary, sources, state
	return binary, nil
}

// stateOf sums up the names, sizes and times of the files in some folders.
func stateOf(folders []string) [sha256.Size]byte {
	var state []byte
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // one that is gone differs from what it was
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && !info.IsDir() {
				state = fmt.Appendln(state, folder, info.Name(), info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return sha256.Sum256(state)
}

// Known returns what this process has built.
func Known() Built {
	current.Lock()
	defer current.Unlock()
	return maps.Clone(current.built)
}

// Inherit has Current give a parent's binaries as they are.
func Inherit(built Built) {
	current.Lock()
	defer current.Unlock()
	current.built = built
}
