//go:build patched

package gobuild_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
)

func TestCurrentSeesEachKindOfChange(t *testing.T) {
	root := t.TempDir()
	var last string
	for _, edit := range [][]string{
		{
			"app/go.mod", "module app\n\ngo 1.24\n\nrequire lib v0.0.0\n\nreplace lib => ../lib\n", "lib/go.mod", "module lib\n", "lib/lib.go", "package lib\n\nconst N = 1\n",
			"app/main.go", "package main\n\nimport (\n\t\"embed\"\n\t\"lib\"\n)\n\n//go:embed data\nvar data embed.FS\n\nfunc main() { println(lib.N, &data) }\n", "app/data/deep/a", "a",
		},
		{"lib/lib.go", "package lib\n\nconst N = 2\n"},
		{"app/data/deep/a", "b"},
		{"app/data/new/a", "c"},
		{"app/more.go", "package main\n\nfunc init() { println() }\n"},
	} {
		for i := 0; i < len(edit); i += 2 {
			file := filepath.Join(root, edit[i])
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(edit[i+1]), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		built, err := gobuild.Current(t.Context(), gobuild.Request{Dir: filepath.Join(root, "app")})
		if err != nil || built.Path == last {
			t.Fatalf("after a change to %s it gave %s again: %v", edit[0], built.Path, err)
		}
		last = built.Path
	}
	// With a context that has ended, it can only be giving what it had.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if built, err := gobuild.Current(ended, gobuild.Request{Dir: filepath.Join(root, "app")}); err != nil || built.Path != last {
		t.Errorf("with no change it gave %s: %v", built.Path, err)
	}
}
