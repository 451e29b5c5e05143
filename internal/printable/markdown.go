package printable

import (
	"strings"
)

var markdownEscaper = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	// GitHub links these even when escaped, but not across a word joiner.
	"@", "@&#8288;", "#", "#&#8288;", "://", ":&#8288;//", "www.", "www&#8288;.",
)

// Markdown makes s plain text within a line of Markdown.
func Markdown(s string) string { return markdownEscaper.Replace(Line(s)) }

// MarkdownTable writes rows, of which the first has the headings.
func MarkdownTable(rows [][]string) string {
	var b strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			b.WriteString("| " + Markdown(cell) + " ")
		}
		b.WriteString("|\n")
		if i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return b.String()
}

// MarkdownBlock puts lines in a fence that nothing in them can close.
func MarkdownBlock(lines string) string {
	longest, run := 2, 0
	for _, r := range lines {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + strings.TrimRight(Text(lines), "\n") + "\n" + fence + "\n"
}
