package gobuild

import (
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// checkHook fails unless the hook fits the source in dir, and keeps its line numbers.
func checkHook(t *testing.T, h hook, dir string) {
	files, err := h.apply(listed{Name: path.Base(h.pkg), Dir: dir})
	if err != nil {
		t.Error(err)
	}
	for name, text := range files {
		if _, err := parser.ParseFile(token.NewFileSet(), name, text, 0); err != nil {
			t.Error(err)
		}
		const directive = 1
		if original, err := os.ReadFile(filepath.Join(dir, name)); err == nil && strings.Count(text, "\n") != strings.Count(string(original), "\n")+directive {
			t.Errorf("the edits to %s of %s move its lines", name, h.pkg)
		}
	}
}

func TestHooksFitOurOwnVersions(t *testing.T) {
	args := []string{"list", "-find", "-f={{.Dir}}"}
	for _, h := range hooks {
		args = append(args, h.pkg)
	}
	dirs := strings.Split(string(must(exec.CommandContext(t.Context(), "go", args...).Output())), "\n")
	for i, h := range hooks {
		checkHook(t, h, dirs[i])
	}
}
