package yamldoc

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

var (
	located       = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
	// fromParser tells the library's parser, which counts lines from 0, from its scanner.
	fromParser = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

// syntaxError gives the library's error a line, and the likely cause where the
// line shows one.
func syntaxError(file string, data []byte, err error) error {
	pos, problem := input.Pos{File: file, Line: 1}, err.Error()
	if m := located.FindStringSubmatch(problem); m != nil {
		problem = m[2]
		if line, err := strconv.Atoi(m[1]); err == nil {
			pos.Line = line
			if fromParser.MatchString(problem) {
				pos.Line++
			}
		}
	}
	lineAt := func(offset int) int { return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n")) }
	if m := unknownAnchor.FindStringSubmatch(problem); m != nil {
		pos.Line = lineAt(bytes.Index(data, []byte("*"+m[1])))
	}
	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return tooDeep(pos)
	case strings.Contains(problem, "UTF-8"), strings.Contains(problem, "Unicode character"), strings.HasPrefix(problem, "control characters"):
		pos.Line = lineAt(bytes.IndexFunc(data, func(r rune) bool {
			return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
		}))
		return pos.Errorf("this is not UTF-8 text (%s); save the file as UTF-8", problem)
	}
	return pos.Errorf("invalid YAML: %s%s", problem, cause(problem, data, pos.Line))
}

// cause looks at the lines on either side too, since the library names the
// line on which a construct began, or the one on which it noticed.
func cause(problem string, data []byte, line int) string {
	var near string
	number := 0
	for text := range bytes.Lines(data) {
		if number++; line-1 <= number && number <= line+1 {
			near += "\n" + string(text)
		}
	}
	switch {
	case strings.Contains(near, "\n\t"), strings.Contains(problem, "tab character"):
		return " (indent with spaces, not tabs)"
	case strings.Contains(near, "\n\u00a0"), strings.Contains(near, ":\u00a0"):
		return " (there is a no-break space here; YAML needs plain ones)"
	case strings.Contains(near, "\n```"):
		return " (remove the Markdown fence)"
	case strings.Contains(problem, "',' or") && strings.Contains(near, "${"):
		return " (inside {...} or [...], a value with ${...} needs quotes)"
	case strings.Contains(problem, "mapping values"):
		return ` (check the indentation; a value that holds ": " needs quotes)`
	case strings.Contains(problem, "expected key"):
		return " (check the indentation and the quotes of the block that starts here)"
	}
	return ""
}

// place is a line and a column, both from 1.
type place struct{ line, column int }

// bangs finds each "! ". In front of a value it is a tag that the library drops
// without a trace, which would turn the condition `! done` into `done`.
func bangs(data []byte) map[place]bool {
	found := map[place]bool{}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		for column := 1; len(found) < MaxValues; {
			before, after, ok := bytes.Cut(text, []byte("! "))
			if !ok {
				break
			}
			column += utf8.RuneCount(before)
			found[place{line, column}] = true
			column, text = column+2, after
		}
	}
	return found
}
