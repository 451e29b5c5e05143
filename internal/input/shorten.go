package input

import (
	"strings"
	"unicode/utf8"
)

// The bounds on an error's text, in bytes.
const (
	// maxQuoted is what is left of a value that is too long to quote.
	maxQuoted = 300
	// maxWord is longer than any name in Kubernetes, and than paths usually are.
	maxWord = 320
	// maxMessage has room for an API server's complaints about several fields.
	maxMessage = 1000
)

// Excerpt gives a short value whole, and of a long one its two ends.
func Excerpt(value string) string { return ends(value, maxQuoted) }

// ShortLines bounds each line of a text that may quote input, such as several errors or a stack.
func ShortLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = shorten(line)
	}
	return strings.Join(lines, "\n")
}

// shorten bounds a message, whoever wrote it and whatever it quotes. It keeps
// both ends, as the place comes before a quotation and the reason often after.
func shorten(message string) string {
	var b strings.Builder
	for word := range strings.SplitAfterSeq(message, " ") {
		if len(word) > maxWord {
			word = Excerpt(word)
		}
		b.WriteString(word)
	}
	return ends(b.String(), maxMessage)
}

// ends cuts the middle out of a text of more than limit bytes.
func ends(text string, limit int) string {
	const gap = "[...]"
	if len(text) <= limit {
		return text
	}
	head, tail := (limit-len(gap))/2, len(text)-(limit-len(gap))/2
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + gap + text[tail:]
}
