package docs_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// block is a fenced block. Line is that of its opening fence.
type block struct {
	language, text string
	line           int
}

var fence = regexp.MustCompile("^( *)(```+)(\\w*)")

func blocks(page string) []block {
	var all []block
	var opening []string
	for i, line := range strings.Split(page, "\n") {
		match := fence.FindStringSubmatch(line)
		switch {
		case opening == nil && match != nil:
			opening, all = match, append(all, block{language: match[3], line: i + 1})
		case match != nil && match[3] == "" && len(match[2]) >= len(opening[2]):
			opening = nil
		case opening != nil:
			all[len(all)-1].text += strings.TrimPrefix(line, opening[1]) + "\n"
		}
	}
	return all
}

type command struct {
	text   string
	line   int
	output []string
}

// showsFailure reports whether the page shows output by which to tell one failure from another.
func (c command) showsFailure() bool {
	return slices.ContainsFunc(c.output, func(line string) bool { return strings.Trim(line, ". ") != "" })
}

func commands(b block) []command {
	var all []command
	for i, line := range strings.Split(b.text, "\n") {
		text, prompt := strings.CutPrefix(line, "$ ")
		switch last := len(all) - 1; {
		case prompt:
			all = append(all, command{text: text, line: b.line + i + 1})
		case last < 0:
		case strings.HasSuffix(all[last].text, `\`):
			all[last].text += "\n" + line
		case line != "" || len(all[last].output) > 0:
			all[last].output = append(all[last].output, line)
		}
	}
	return slices.DeleteFunc(all, func(c command) bool { return !strings.HasPrefix(c.text, "ctrlsim ") })
}

func elides(line string) bool { return strings.TrimSpace(line) == "..." }

func matches(shown []string, got string) bool {
	pattern := `\A`
	for line := range strings.Lines(strings.TrimRight(strings.Join(shown, "\n"), "\n")) {
		if line = strings.TrimRight(line, " \n"); elides(line) {
			pattern += `(.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line) + `\n`
		}
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(strings.TrimRight(got, "\n") + "\n")
}

func TestCommandsAreReadFromAPage(t *testing.T) {
	page := "text\n  ```console\n  $ go build\n  noise\n  $ ctrlsim run \\\n    a\n  one\n  $ ctrlsim list\n  ```\n$ ctrlsim outside\n"
	want := []command{{"ctrlsim run \\\n  a", 5, []string{"one"}}, {"ctrlsim list", 8, nil}}
	if got := commands(blocks(page)[0]); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestMatches(t *testing.T) {
	for shown, want := range map[string]bool{"a\nb\nc": true, "a\n...": true, "...\nb\n...\nc": true, "a\nc": false, "a\nb": false, "...\nb": false, "a\n.\nc": false} {
		if got := matches(strings.Split(shown, "\n"), "a\nb\nc\n"); got != want {
			t.Errorf("%q: got %t", shown, got)
		}
	}
}
