package overlay

import (
	"encoding/json"
	"errors"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// copied is a toolchain that holds only the files to edit, under a module cache.
func copied(t *testing.T) toolchain {
	tc := must(findToolchain(t.Context(), ""))
	cache := t.TempDir()
	root := filepath.Join(cache, "toolchain")
	for name := range must(patchedFiles(tc)) {
		if addedFiles[name] != "" {
			continue
		}
		to := filepath.Join(root, "src", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, must(os.ReadFile(filepath.Join(tc.GOROOT, "src", name))), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return toolchain{GOROOT: root, GOVERSION: tc.GOVERSION, GOMODCACHE: cache}
}

func rewrite(t *testing.T, tc toolchain, file, from, to string) {
	name := filepath.Join(tc.GOROOT, "src", file)
	if err := os.WriteFile(name, []byte(strings.Replace(string(must(os.ReadFile(name))), from, to, 1)), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestEditsParseAndKeepLineNumbers(t *testing.T) {
	tc := must(findToolchain(t.Context(), ""))
	for name, text := range must(patchedFiles(tc)) {
		if _, err := parser.ParseFile(token.NewFileSet(), name, text, 0); err != nil {
			t.Error(err)
		}
		original, err := os.ReadFile(filepath.Join(tc.GOROOT, "src", name))
		if err == nil && strings.Count(string(original), "\n") != strings.Count(text, "\n") {
			t.Errorf("the edits to %s move its lines", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, spoil := range map[string]func(*toolchain){
		"this go command is go1.28rc1":                func(tc *toolchain) { tc.GOVERSION = "go1.28rc1" },
		"this go command is devel":                    func(tc *toolchain) { tc.GOVERSION = "devel go1.27-abc" },
		"occurs 0 times in src/runtime/select.go":     func(tc *toolchain) { rewrite(t, *tc, "runtime/select.go", "norder + 1", "n") },
		"occurs 2 times in src/runtime/time.go, not ": func(tc *toolchain) { rewrite(t, *tc, "runtime/time.go", "//", "// t.rand = cheaprand()") },
		"synctest.go": func(tc *toolchain) { tc.GOROOT = t.TempDir() },
	} {
		tc, cache := copied(t), t.TempDir()
		spoil(&tc)
		if _, err := prepare(tc, cache); !errors.Is(err, input.ErrBad) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if left := must(os.ReadDir(cache)); len(left) > 0 {
			t.Errorf("%s: the refusal left %v", want, left)
		}
	}
}

func TestOverlaysAreCachedByContent(t *testing.T) {
	tc, cache := copied(t), t.TempDir()
	var together [4]overlay
	var wg sync.WaitGroup
	for i := range together {
		wg.Go(func() { together[i] = must(prepare(tc, cache)) })
	}
	wg.Wait()
	o := together[0]
	if folders := must(os.ReadDir(cache)); together != [4]overlay{o, o, o, o} || len(folders) != 1 {
		t.Fatalf("builds at once gave %v in %v", together, folders)
	}

	var list struct{ Replace map[string]string }
	if err := json.Unmarshal(must(os.ReadFile(o.file)), &list); err != nil {
		t.Fatal(err)
	}
	original := filepath.Join(o.goroot, "src", "runtime", "proc.go")
	if strings.HasPrefix(original, tc.GOMODCACHE) {
		t.Errorf("%s is in the module cache", original)
	}
	if strings.Contains(string(must(os.ReadFile(original))), "ctrlsim") || !strings.Contains(string(must(os.ReadFile(list.Replace[original]))), "ctrlsim") {
		t.Error("the copy, and only the copy, should be edited")
	}

	rewrite(t, tc, "runtime/proc.go", "//", "// changed")
	if must(prepare(tc, cache)) == o {
		t.Error("a changed source file gave the old overlay")
	}
}
