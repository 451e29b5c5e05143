// Package docs_test runs the commands and checks the scenarios that the manual shows.
//
// In a fenced `console` block, each line that starts with "$ ctrlsim " is run by
// a shell, and what follows it is compared with its standard output, or, if it
// has none and fails, with its standard error. A line of "..." stands for any
// lines, and a command with nothing after it may print anything. The command must
// exit 0, unless output is shown. The commands of a page share an empty folder,
// in which the repository's own folders can be read.
//
// Each `yaml` block that is a whole Scenario is validated. If its first line is
// a comment with a file's name, it is saved under that name for later commands.
//
// With -rewrite, output that is shown in full is brought up to date.
package docs_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
	"github.com/ctrlsim/ctrlsim/sim"
)

const root = "../.."

var tutorial = filepath.Join(root, "docs", "tutorial.md")

var rewrite = flag.Bool("rewrite", false, "update the output that the pages show")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ctrlsim": func() { app.Main(scenarios.All()...) }})
}

func TestPages(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	// The tutorial builds a project, so TestTutorial follows it, in `make test-tutorial`.
	pages = slices.DeleteFunc(pages, func(page string) bool { return page == tutorial })
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			folder, updated := workFolder(t), string(text)
			for _, b := range blocks(string(text)) {
				switch b.language {
				case "yaml":
					checkScenario(t, folder, b)
				case "console":
					for _, c := range commands(b) {
						if got, stale := checkCommand(t, folder, c); stale {
							shown := strings.TrimRight(strings.Join(c.output, "\n"), "\n") + "\n"
							updated = strings.Replace(updated, c.text+"\n"+shown, c.text+"\n"+got, 1)
						}
					}
				}
			}
			if updated != string(text) {
				if err := os.WriteFile(page, []byte(updated), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func workFolder(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{"bench", "docs", "examples", "scenarios"} {
		target, err := filepath.Abs(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(target, filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

var (
	wholeScenario = regexp.MustCompile(`(?m)^kind: Scenario\b`)
	fileName      = regexp.MustCompile(`\A# ([\w-]+\.yaml)\n`)
)

// checkScenario validates in full a scenario of a reference system. Of any
// other it checks what can be checked without the system.
func checkScenario(t *testing.T, folder string, b block) {
	if name := fileName.FindStringSubmatch(b.text); name != nil {
		if err := os.WriteFile(filepath.Join(folder, name[1]), []byte(b.text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if !wholeScenario.MatchString(b.text) {
		return
	}
	// Blank lines make the lines in an error those of the page.
	parsed, err := sim.Parse(t.Name(), []byte(strings.Repeat("\n", b.line)+b.text), func(name string) ([]byte, error) {
		return os.ReadFile(filepath.Join(folder, name))
	})
	if err != nil {
		t.Error(err)
	}
	systems := scenarios.All()
	for _, scenario := range parsed {
		i := slices.IndexFunc(systems, func(s sim.System) bool { return s.Name == scenario.System() })
		if i < 0 {
			continue
		}
		for _, variant := range scenario.Variants() {
			if err := sim.Validate(systems[i], scenario, sim.WithVariant(variant)); err != nil {
				t.Error(err)
			}
		}
	}
}

// checkCommand returns what the command printed, and whether to write that into the page.
func checkCommand(t *testing.T, folder string, c command) (got string, stale bool) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", c.text)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &stdout, &stderr
	err := cmd.Run()
	got = stdout.String()
	if got == "" && err != nil {
		got = stderr.String()
	}
	switch {
	case err != nil && !c.showsFailure():
		t.Errorf("line %d: %s: %v\n%s%s", c.line, c.text, err, &stdout, &stderr)
	case len(c.output) == 0 || matches(c.output, got):
	case *rewrite && !slices.ContainsFunc(c.output, elides):
		return got, true
	default:
		t.Errorf("line %d: %s printed\n%s\nbut the page shows\n%s", c.line, c.text, got, strings.Join(c.output, "\n"))
	}
	return got, false
}
