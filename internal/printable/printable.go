// Package printable keeps users' text from acting on a terminal. Its escapes
// are JSON's, so that JSON stays JSON with the same meaning.
package printable

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Text escapes control characters other than line feeds and tabs.
func Text(s string) string { return escape(s, "\n\t") }

// Line escapes all control characters, so that s stays on one line.
func Line(s string) string { return escape(s, "") }

// Indent makes text printable, puts a prefix before each line, and ends the last.
func Indent(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(Text(text)) {
		b.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
	return b.String()
}

func escape(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if acts(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func acts(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Writer passes what is written through Text. Each write must hold whole characters.
func Writer(w io.Writer) io.Writer { return writer{w} }

type writer struct{ to io.Writer }

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
