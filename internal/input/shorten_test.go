package input

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestALongErrorKeepsItsPlaceAndItsReason(t *testing.T) {
	for _, piece := range []string{"x", "€", "a b ", "line\n"} {
		got := Pos{"s.yaml", 3}.Errorf("name %s is not valid", strings.Repeat(piece, 100_000)).Error()
		if len(got) > maxMessage || !utf8.ValidString(got) || !strings.HasPrefix(got, "s.yaml:3: name "+piece) || !strings.HasSuffix(got, " is not valid") {
			t.Errorf("%q: got %d bytes: %.2000s", piece, len(got), got)
		}
	}
}

func TestShortLinesLeavesAStackWhole(t *testing.T) {
	stack := strings.Repeat("main.f()\n\t/src/main.go:1\n", 500)
	got := ShortLines(strings.Repeat("x", 100_000) + "\n" + stack)
	if first, rest, _ := strings.Cut(got, "\n"); len(first) > maxQuoted || rest != stack {
		t.Errorf("got %d bytes in the first line, and %d of %d after it", len(first), len(rest), len(stack))
	}
}
