//go:build patched

// Package patched tests the patched build as a user meets it: through two
// binaries of one harness, the second made by the first's `go` command.
package patched

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var runs = flag.Int("runs", 10, "how many runs must give one trace")

var plain, patched binary

type binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ctrlsim-patched")
	if err == nil {
		defer os.RemoveAll(dir)
		plain, patched = binary(filepath.Join(dir, "plain")), binary(filepath.Join(dir, "patched"))
		if err = build(plain, "go"); err == nil {
			err = build(patched, string(plain), "go")
		}
	}
	if err != nil {
		panic(fmt.Errorf("building the harness: %w", err))
	}
	m.Run()
}

func build(out binary, goCommand ...string) error {
	args := append(goCommand[1:], "build", "-tags=patched", "-ldflags=-w", "-o", string(out), "./harness")
	cmd := exec.Command(goCommand[0], args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if out == patched {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // so that it shares its packages with programs
	}
	return cmd.Run()
}

// exits runs the binary, which must exit with code, and returns what it wrote.
func (b binary) exits(t *testing.T, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), string(b), args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s %q: %v, want exit code %d\n%.3000s\n%.6000s", filepath.Base(string(b)), args, err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

type result struct {
	Scenario, Variant, TraceHash, Build string
	Passed                              bool
	Metrics                             map[string]float64
	Checks                              []struct {
		Name   string
		Passed bool
	}
}

func (b binary) run(t *testing.T, code int, args ...string) []result {
	t.Helper()
	stdout, _ := b.exits(t, code, append([]string{"run", "-o", "json"}, args...)...)
	var file struct{ Runs []result }
	if err := json.Unmarshal([]byte(stdout), &file); err != nil || len(file.Runs) == 0 {
		t.Fatalf("%v in %q", err, stdout)
	}
	return file.Runs
}
