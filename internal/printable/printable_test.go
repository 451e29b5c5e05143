package printable

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestEscapes(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"escape", Text("a\x1b[2Jb\r"), `a\u001b[2Jb\u000d`},
		{"C1 and bidi", Text("\u009b\u202e"), `\u009b\u202e`},
		{"a raw C1 byte", Text("\x9b"), "\ufffd"},
		{"text keeps its layout", Text("é\n\t日本"), "é\n\t日本"},
		{"a line has none", Line("a\nb\t"), `a\u000ab\u0009`},
		{"markdown", Markdown("a|b <img> [x](y) `c` @all"), "a\\|b &lt;img&gt; \\[x\\](y) \\`c\\` @&#8288;all"},
		{"fence", MarkdownBlock("````\nx"), "`````text\n````\nx\n`````\n"},
		{"columns", Columns([][]string{{"日本", "a"}, {"e\u0301", "b"}, {"\a", ""}}), "日本    a\ne\u0301       b\n\\u0007\n"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, c.got, c.want)
		}
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text") + "\x7f\u0085"
		var out strings.Builder
		if err := json.NewEncoder(Writer(&out)).Encode(want); err != nil {
			t.Fatal(err)
		}
		var got string
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
		if strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), unicode.IsControl) {
			t.Fatalf("a control character is left in %q", out.String())
		}
	})
}
