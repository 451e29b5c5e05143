package scenario

import (
	"errors"
	"regexp"
	"strings"
)

// piece is a run of a scalar's text, or the inside of one ${...}.
type piece struct {
	text  string
	isCEL bool
}

func hasExpression(n *Node) bool {
	return n.Scalar() && strings.Contains(n.Text, "${")
}

// split cuts text at each ${...}, and turns $${ into a literal ${.
func split(text string) ([]piece, error) {
	var pieces []piece
	for {
		before, after, found := strings.Cut(text, "${")
		if found && strings.HasSuffix(before, "$") {
			pieces, text = append(pieces, piece{text: before + "{"}), after
			continue
		}
		if before != "" {
			pieces = append(pieces, piece{text: before})
		}
		if !found {
			return pieces, nil
		}
		end := closingBrace(after)
		if end < 0 {
			return nil, errors.New("this ${ has no closing brace; write $${ for a literal one")
		}
		source := strings.TrimSpace(after[:end])
		if source == "" {
			return nil, errors.New("this ${} is empty; write $${} for a literal one")
		}
		pieces, text = append(pieces, piece{text: source, isCEL: true}), after[end+1:]
	}
}

func closingBrace(source string) int {
	var quote quoting
	depth := 0
	for i := range len(source) {
		switch {
		case quote.read(source[i]):
		case source[i] == '{':
			depth++
		case source[i] == '}' && depth == 0:
			return i
		case source[i] == '}':
			depth--
		}
	}
	return -1
}

// quoting follows CEL source in and out of its strings.
type quoting struct {
	mark    byte
	escaped bool
}

// read takes the next byte, and reports whether it belongs to a string.
func (q *quoting) read(b byte) bool {
	switch {
	case q.mark == 0 && b != '\'' && b != '"':
		return false
	case q.mark == 0:
		q.mark = b
	case q.escaped:
		q.escaped = false
	case b == '\\':
		q.escaped = true
	case b == q.mark:
		q.mark = 0
	}
	return true
}

// withoutStrings blanks the strings of CEL source, and leaves the rest where it is.
func withoutStrings(source string) string {
	var quote quoting
	code := []byte(source)
	for i, b := range code {
		if quote.read(b) {
			code[i] = ' '
		}
	}
	return string(code)
}

// names lists the words of CEL source that may be variables.
func names(source string) []string {
	var found []string
	for _, m := range word.FindAllStringSubmatch(withoutStrings(source), -1) {
		if len(m[1]) == 0 && len(m[3]) == 0 {
			found = append(found, m[2])
		}
	}
	return found
}

// word is a name, with what would make it a field or a function.
var word = regexp.MustCompile(`(\.\??\s*)?([A-Za-z_]\w*)(\s*\()?`)
