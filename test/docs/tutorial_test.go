//go:build slow

package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestTutorial follows the tutorial in a new module. Beside running its
// commands, it saves each block that starts with a file's name, applies each
// diff, and requires any other YAML to be part of what init wrote.
func TestTutorial(t *testing.T) {
	project, page := guestbook(t), read(t, tutorial)
	named, updated := regexp.MustCompile(`\A# (test/sim/\S+)\n`), page
	for _, b := range blocks(page) {
		switch name := named.FindStringSubmatch(b.text); {
		case name != nil:
			write(t, filepath.Join(project, name[1]), b.text)
		case b.language == "yaml":
			if wrote := read(t, filepath.Join(project, "test/sim/install.yaml")); !strings.Contains(wrote, b.text) {
				t.Errorf("line %d: init wrote\n%s", b.line, wrote)
			}
		case b.language == "diff":
			applyDiff(t, project, b)
		case b.language == "console":
			for _, c := range commands(b) {
				if got, stale := checkCommand(t, project, c); stale {
					before, after := strings.Join(strings.SplitAfter(page, "\n")[:c.line], ""), strings.Join(strings.SplitAfter(page, "\n")[c.line:], "")
					shown := strings.TrimRight(strings.Join(c.output, "\n"), "\n") + "\n"
					updated = updated[:len(updated)-len(page)+len(before)] + got + strings.TrimPrefix(after, shown)
				}
			}
		}
	}
	if updated != page {
		write(t, tutorial, updated)
	}
}

// guestbook unpacks the tutorial's project. It has this repository's
// requirements, so that nothing is downloaded and the build cache is shared.
func guestbook(t *testing.T) string {
	archive, err := txtar.ParseFile(filepath.Join(root, "cmd/ctrlsim/internal/scaffold/testdata/guestbook.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	project := t.TempDir()
	if err := txtar.Write(archive, project); err != nil {
		t.Fatal(err)
	}
	_, requirements, _ := strings.Cut(read(t, filepath.Join(root, "go.mod")), "\n")
	write(t, filepath.Join(project, "go.mod"), "module example.com/guestbook\n"+requirements)
	write(t, filepath.Join(project, "go.sum"), read(t, filepath.Join(root, "go.sum")))
	return project
}

// applyDiff applies one hunk, whose first line is "--- FILE".
func applyDiff(t *testing.T, project string, b block) {
	header, hunk, _ := strings.Cut(b.text, "\n")
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	file := filepath.Join(project, strings.TrimPrefix(header, "--- "))
	text := read(t, file)
	if strings.Count(text, before) != 1 {
		t.Fatalf("line %d: the diff does not fit\n%s", b.line, text)
	}
	write(t, file, strings.Replace(text, before, after, 1))
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
