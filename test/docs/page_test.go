package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const root = "../.."

// sources lists the repository's files, by their paths from its root.
var sources = sync.OnceValues(func() ([]string, error) {
	var all []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "bin", "dist"}, path):
			return fs.SkipDir
		case entry.Type().IsRegular():
			all = append(all, path)
		}
		return nil
	})
	return all, err
})

func filesEndingIn(t *testing.T, endings ...string) []string {
	all, err := sources()
	all = slices.DeleteFunc(slices.Clone(all), func(path string) bool {
		return !slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(path, end) })
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found no files that end in %q: %v", endings, err)
	}
	return all
}

// page is a Markdown file. Its prose has a blank line for each line of a fenced block.
type page struct {
	path, text, prose string
	blocks            []block
}

// block is a fenced block. Line is that of its opening fence.
type block struct {
	language, text string
	line           int
	// marker and argument are the two halves of a comment before the fence.
	marker, argument string
}

func pages(t *testing.T) []page {
	var all []page
	for _, path := range filesEndingIn(t, ".md") {
		all = append(all, parsePage(path, read(t, filepath.Join(root, path))))
	}
	return all
}

// name is that of the page's subtest.
func (p page) name() string { return strings.ReplaceAll(p.path, "/", "-") }

var (
	fence  = regexp.MustCompile("^( *)(```+|~~~+) *(\\S*)")
	marker = regexp.MustCompile(`^ *<!-- (suite|covered by|from): (.+) -->$`)
)

func parsePage(path, text string) page {
	p, lines := page{path: path, text: text}, strings.Split(text, "\n")
	var opening, marked []string
	for i, line := range lines {
		match := fence.FindStringSubmatch(line)
		switch {
		case opening == nil && match == nil:
			if strings.TrimSpace(line) != "" {
				marked = marker.FindStringSubmatch(line)
			}
			continue
		case opening == nil:
			b := block{language: match[3], line: i + 1}
			if marked != nil {
				b.marker, b.argument = marked[1], marked[2]
			}
			opening, marked, p.blocks = match, nil, append(p.blocks, b)
		case match != nil && match[3] == "" && strings.HasPrefix(match[2], opening[2]):
			opening = nil
		default:
			p.blocks[len(p.blocks)-1].text += strings.TrimPrefix(line, opening[1]) + "\n"
		}
		lines[i] = ""
	}
	p.prose = strings.Join(lines, "\n")
	return p
}

// command is a line for a shell. Output is what the page shows after it.
type command struct {
	text   string
	line   int
	output []string
}

var exitComment = regexp.MustCompile(`# .*\bexits (\d)\b[^\n]*$`)

// mayExit reports whether the page prepares its reader for that exit code.
func (c command) mayExit(code int) bool {
	if stated := exitComment.FindStringSubmatch(c.text); stated != nil {
		return stated[1] == strconv.Itoa(code)
	}
	return code == 0 || slices.ContainsFunc(c.output, func(line string) bool { return strings.Trim(line, ". ") != "" })
}

func (b block) commands() []command {
	if b.language != "sh" && b.language != "console" {
		return nil
	}
	var all []command
	for i, line := range strings.Split(strings.TrimRight(b.text, "\n"), "\n") {
		text, starts := strings.CutPrefix(line, "$ ")
		if b.language == "sh" {
			starts = line != "" && !strings.HasPrefix(line, "#")
		}
		switch last := len(all) - 1; {
		case last >= 0 && strings.HasSuffix(all[last].text, `\`):
			all[last].text += "\n" + line
		case starts:
			all = append(all, command{text: text, line: b.line + i + 1})
		case last >= 0 && b.language == "console":
			all[last].output = append(all[last].output, line)
		}
	}
	return all
}

func elides(line string) bool {
	return slices.Contains([]string{"...", "// ...", "# ..."}, strings.TrimSpace(line))
}

// matches reports whether got is what the page shows.
func matches(shown []string, got string) bool {
	pattern := `\A`
	for line := range strings.Lines(strings.Trim(strings.Join(shown, "\n"), "\n")) {
		if line = strings.TrimRight(line, " \n"); elides(line) {
			pattern += `(.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line) + `\n`
		}
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(strings.TrimRight(got, "\n") + "\n")
}

// isExcerpt reports whether the lines of part stand in whole, whatever their spacing.
func isExcerpt(part, whole string) bool {
	squeeze := func(text string) (lines []string) {
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 0 {
				lines = append(lines, strings.Join(words, " "))
			}
		}
		return lines
	}
	lines := squeeze(part)
	return slices.ContainsFunc(lines, func(line string) bool { return !elides(line) }) &&
		matches(slices.Concat([]string{"..."}, lines, []string{"..."}), strings.Join(squeeze(whole), "\n"))
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestCommandsAreReadFromAPage(t *testing.T) {
	p := parsePage("", "text\n  ```console\n  $ go build\n  noise\n  $ ctrlsim run \\\n    a\n  one\n  ```\n$ outside\n"+
		"<!-- suite: long -->\n```sh\n# note\nls \\\n -l\n\npwd\n```\n```text\n$ no\n```\n")
	var got []command
	for _, b := range p.blocks {
		got = append(got, b.commands()...)
	}
	want := []command{{"go build", 3, []string{"noise"}}, {"ctrlsim run \\\n  a", 5, []string{"one"}}, {"ls \\\n -l", 13, nil}, {"pwd", 16, nil}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	if p.blocks[1].argument != "long" || p.blocks[2].marker != "" {
		t.Errorf("the marker belongs to the second block alone: %#v", p.blocks)
	}
}

func TestMatches(t *testing.T) {
	for shown, want := range map[string]bool{"a\nb\nc": true, "a\n...": true, "...\nb\n...\nc": true, "a\nc": false, "a\nb": false, "...\nb": false, "a\n.\nc": false} {
		if got := matches(strings.Split(shown, "\n"), "a\nb\nc\n"); got != want {
			t.Errorf("%q: got %t", shown, got)
		}
	}
}

func TestIsExcerpt(t *testing.T) {
	for part, want := range map[string]bool{"b: 1\nc": true, "a\n// ...\nc": true, "a\nc": false, "c\n// ...\na": false, "b": false, "// ...": false} {
		if got := isExcerpt(part, "a\n\tb:   1\n\n\tc\nd\n"); got != want {
			t.Errorf("%q: got %t", part, got)
		}
	}
}
