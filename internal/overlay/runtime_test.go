//go:build patched

package overlay

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var runs = flag.Int("runs", 20, "how many processes must agree")

// The go command on PATH and GOTOOLCHAIN choose the release under test.
func TestPatchedRuntime(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "probe")
	build, err := Command(t.Context(), []string{"build", "-o", binary, "./testdata/probe"}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	probe := func(seed int) map[string]string {
		out, err := exec.CommandContext(t.Context(), binary, strconv.Itoa(seed)).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		seen := map[string]string{}
		for line := range strings.Lines(string(out)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			seen[name] = value
		}
		return seen
	}

	first, other := probe(1), probe(2)
	for name, want := range map[string]string{
		"mutex": "4s", "rwmutex": "3s", "once": "1s", "semaphore": "2s", "outside": "0s", "coroutine": "1s",
		"wait": "1", "yield": "true", "draws-differ": "true", "map-later": "true", "child": "1048576 <nil>",
		"https":   "dns.example:443/zones HTTP/1.1 true",
		"refused": "[tcp:127.0.0.1 udp:127.0.0.1 dns:localhost dns:localhost] true true true true <nil>",
	} {
		if first[name] != want {
			t.Errorf("%s: got %q, want %q", name, first[name], want)
		}
	}
	for _, name := range []string{"map", "early-map", "select", "math", "crypto", "timers", "busy"} {
		if first[name] == other[name] {
			t.Errorf("%s: seeds 1 and 2 both give %q", name, first[name])
		}
	}
	for range *runs {
		for name, got := range probe(1) {
			random := name == "tempfile" || strings.HasPrefix(name, "outside-") || strings.HasPrefix(name, "bubble-")
			if same := got == first[name]; same == random {
				t.Fatalf("%s: one process saw %q and another %q; should be random: %t", name, first[name], got, random)
			}
		}
	}

	var notes strings.Builder
	if _, err := Command(t.Context(), []string{"build"}, &notes); err != nil || notes.Len() > 0 {
		t.Errorf("a second build gives %v and the note %q", err, &notes)
	}
	t.Setenv("GOCACHE", t.TempDir())
	if _, err := Command(t.Context(), []string{"build"}, &notes); err != nil || !strings.Contains(notes.String(), "first patched build") {
		t.Errorf("with an empty build cache: %v, and the note %q", err, &notes)
	}
}
