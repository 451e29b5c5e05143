package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recorder keeps a failure to itself.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func saved(t *testing.T, rewriting bool, text string) string {
	before := *rewrite
	t.Cleanup(func() { *rewrite = before })
	*rewrite = rewriting
	path := filepath.Join(t.TempDir(), "golden.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestADifferenceFailsAndLeavesTheFileAlone(t *testing.T) {
	path, r := saved(t, false, "a\r\nb\r\n"), &recorder{TB: t}
	if File(r, path, "a\nb\n"); r.failure != "" {
		t.Errorf("the same text failed: %s", r.failure)
	}
	if File(r, path, "a\nc\n"); !strings.Contains(r.failure, "-b\n+c\n") || read(t, path) != "a\nb\n" {
		t.Errorf("another text gave %q, and left %q", r.failure, read(t, path))
	}
}

func TestRewritingChangesOnlyTheOutputs(t *testing.T) {
	path := saved(t, true, "A comment.\n\n=== one\na\nb\n---\nstale\n\n=== two\nc\n---\n")
	Transcript(t, path, func(_ *testing.T, input string) string { return strings.ToUpper(input) })
	if got, want := read(t, path), "A comment.\n\n=== one\na\nb\n---\nA\nB\n\n=== two\nc\n---\nC\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
