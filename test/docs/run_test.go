package docs_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
)

var rewrite = flag.Bool("rewrite", false, "update the output that the pages show")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ctrlsim": func() { app.Main(scenarios.All()...) }})
}

// TestPages checks the links and blocks of every page, and runs the blocks that need no build.
func TestPages(t *testing.T) {
	known := readTargets(t)
	for _, p := range pages(t) {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			checkLinks(t, p)
			refused := false
			for _, b := range p.blocks {
				if err := checkBlock(t, p, b, known); err != nil {
					t.Errorf("%s:%d: %v", p.path, b.line, err)
					refused = true
				}
			}
			if !refused {
				follow(t, p, quickSuite, workFolder(t))
			}
		})
	}
}

// pagesOf gives the pages that have blocks for a suite.
func pagesOf(t *testing.T, suite string) []page {
	all := slices.DeleteFunc(pages(t), func(p page) bool {
		return !slices.ContainsFunc(p.blocks, func(b block) bool { return p.suite(b) == suite })
	})
	if len(all) == 0 {
		t.Fatalf("no page has a block for the suite %s", suite)
	}
	return all
}

func workFolder(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{"bench", "bin", "docs", "examples", "scenarios"} {
		if err := os.Symlink(filepath.Join(checkout(t), name), filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func checkout(t *testing.T) string {
	path, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// reader does what a page says, in a folder.
type reader struct {
	*testing.T
	page   page
	folder string
	env    []string
	// stale has the commands whose output -rewrite replaces, each with its new output.
	stale []staleOutput
}

type staleOutput struct {
	command
	got string
}

// follow does what the page's blocks of that suite say.
func follow(t *testing.T, p page, suite, folder string) {
	r := &reader{T: t, page: p, folder: folder, env: []string{
		"CTRLSIM=" + checkout(t),
		// A page's `go test` would otherwise vet every dependency, which takes minutes.
		"GOFLAGS=-vet=off " + os.Getenv("GOFLAGS"),
	}}
	for _, b := range p.blocks {
		if p.suite(b) == suite {
			r.do(b)
		}
	}
	if len(r.stale) == 0 {
		return
	}
	lines := strings.Split(p.text, "\n")
	for _, s := range slices.Backward(r.stale) {
		first := s.line + strings.Count(s.text, "\n")
		lines = slices.Replace(lines, first, first+len(s.output), strings.TrimRight(s.got, "\n"))
	}
	write(t, filepath.Join(root, p.path), strings.Join(lines, "\n"))
}

func (r *reader) do(b block) {
	if b.marker == "from" {
		r.compare(b)
		return
	}
	file := b.file()
	if file != "" {
		write(r.T, filepath.Join(r.folder, file), b.text)
	}
	switch {
	case b.language == "diff":
		r.applyDiff(b)
	case b.language == "yaml" && workflow.MatchString(b.text):
		r.runWorkflow(b)
	case b.language == "yaml" && wholeScenario.MatchString(b.text):
		if file == "" {
			file = fmt.Sprintf("line-%d.yaml", b.line)
			write(r.T, filepath.Join(r.folder, file), b.text)
		}
		if !r.page.laterCommand(b, "ctrlsim run "+file) {
			r.run(command{text: "ctrlsim run " + file, line: b.line})
		}
	}
	for _, c := range b.commands() {
		if !r.page.isSuite(b, c) {
			r.run(c)
		}
	}
}

func (r *reader) compare(b block) {
	file := filepath.Join(r.folder, b.argument)
	if _, err := os.Stat(file); err != nil {
		file = filepath.Join(root, b.argument)
	}
	if text := read(r.T, file); !isExcerpt(b.text, text) {
		r.Errorf("%s:%d: these lines are not in %s:\n%s", r.page.path, b.line, b.argument, text)
	}
}

func (r *reader) applyDiff(b block) {
	header, hunk, _ := strings.Cut(b.text, "\n")
	var before, after string
	for line := range strings.Lines(hunk) {
		text := line
		if line != "\n" {
			text = line[1:]
		}
		if line[0] != '+' {
			before += text
		}
		if line[0] != '-' {
			after += text
		}
	}
	name := strings.TrimPrefix(header, "--- ")
	// A page's folder may have links into the repository, which a diff must not change.
	folder, err := os.OpenRoot(r.folder)
	if err != nil {
		r.Fatal(err)
	}
	defer folder.Close()
	text, err := folder.ReadFile(name)
	if err != nil || strings.Count(string(text), before) != 1 {
		r.Fatalf("%s:%d: the diff does not fit (%v)\n%s", r.page.path, b.line, err, text)
	}
	write(r.T, filepath.Join(r.folder, name), strings.Replace(string(text), before, after, 1))
}

func (r *reader) run(c command) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(r.Context(), "sh", "-ec", c.text)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.folder, append(os.Environ(), append(r.env, "PWD="+r.folder)...), &stdout, &stderr
	err := cmd.Run()
	got := stdout.String()
	if got == "" && err != nil {
		got = stderr.String()
	}
	switch {
	case !c.mayExit(cmd.ProcessState.ExitCode()):
		r.Errorf("%s:%d: %s: exit code %d (%v)\n%s%s", r.page.path, c.line, c.text, cmd.ProcessState.ExitCode(), err, &stdout, &stderr)
	case len(c.output) == 0 || matches(c.output, got):
	case *rewrite && !slices.ContainsFunc(c.output, elides):
		r.stale = append(r.stale, staleOutput{c, got})
	default:
		r.Errorf("%s:%d: %s printed\n%s\nbut the page shows\n%s", r.page.path, c.line, c.text, got, strings.Join(c.output, "\n"))
	}
}
