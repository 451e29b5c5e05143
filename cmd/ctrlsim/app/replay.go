package app

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/patched"
)

// replay gives the command that makes one task's run again.
func (p *plan) replay(t task) string {
	words := t.arguments()
	if p.until != "" {
		words = append(words, "--until", p.until)
	}
	if t.Backend != "" {
		words = append(words, "--backend", t.Backend)
	}
	if p.verify {
		words = append(words, "--verify")
	}
	return commandLine("run", words...)
}

// arguments selects the task's scenario, variant, seed and params.
func (t task) arguments() []string {
	words := []string{t.choice.Name()}
	if !t.choice.embedded {
		words[0] = pathArgument(t.choice.File())
	}
	if t.choice.shared {
		words = append(words, "--scenario", t.choice.Name())
	}
	words = append(words, "--variant", t.Variant, "--seed", fmt.Sprint(t.Seed))
	for _, param := range slices.Sorted(maps.Keys(t.Set)) {
		words = append(words, "--set", param+"="+t.Set[param])
	}
	return words
}

// pathArgument keeps a path from reading as a flag, or as a scenario's name.
func pathArgument(path string) string {
	if strings.HasPrefix(path, "-") || filepath.Base(path) == path && filepath.Ext(path) == "" {
		return "./" + path
	}
	return path
}

// commandLine gives a command of this binary, quoted for a POSIX shell.
func commandLine(command string, args ...string) string {
	words := slices.Concat(program(), []string{command}, args)
	for i, word := range words {
		words[i] = summary.Quote(word)
	}
	return strings.Join(words, " ")
}

// program gives the words that start this binary again.
var program = sync.OnceValue(func() []string {
	self := os.Args[0]
	if info, ok := debug.ReadBuildInfo(); ok && goRun.MatchString(filepath.ToSlash(self)) {
		pkg := info.Path
		if folder, ok := strings.CutPrefix(pkg, info.Main.Path+"/"); ok {
			if _, err := os.Stat(folder); err == nil {
				pkg = "./" + folder
			}
		}
		if patched.Enabled {
			return []string{"ctrlsim", "go", "run", pkg}
		}
		return []string{"go", "run", pkg}
	}
	if found, err := exec.LookPath(filepath.Base(self)); err == nil && found == self {
		self = filepath.Base(self)
	}
	return []string{self}
})

// goRun matches where `go run` keeps a binary: a temporary folder, or the build cache.
var goRun = regexp.MustCompile(`/go-build\d+/b\d+/exe/|/[0-9a-f]{64}-d/`)
