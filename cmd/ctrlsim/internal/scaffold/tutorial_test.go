//go:build slow

package scaffold

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// newcomer unpacks a project that requires this checkout, and gives its folder
// and a shell there with ctrlsim on the path.
func newcomer(t *testing.T, project fs.FS) (dir string, sh func(script string) (string, error)) {
	checkout, err := filepath.Abs("../../../..")
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	if err := os.CopyFS(dir, project); err != nil {
		t.Fatal(err)
	}
	sh = func(script string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", `ctrlsim() { go -C "$CHECKOUT" run ./cmd/ctrlsim "$@" "$PWD"; }`+"\n"+script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CHECKOUT="+checkout, "GOWORK=off")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := sh(`go mod edit -require=github.com/ctrlsim/ctrlsim@v0.0.0 "-replace=github.com/ctrlsim/ctrlsim=$CHECKOUT"`); err != nil {
		t.Fatal(out, err)
	}
	return dir, sh
}

// TestTutorial does what the tutorial says: it runs each sh block, and saves
// each block whose first line is a comment that names a file.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	dir, sh := newcomer(t, unpack(t, "guestbook"))
	names := regexp.MustCompile(`^(?:#|//) (test/sim/\S+)\n`)
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		if name := names.FindStringSubmatch(block[2]); name != nil {
			if err := os.WriteFile(filepath.Join(dir, name[1]), []byte(block[2]), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if block[1] == "sh" {
			out, err := sh(block[2])
			if t.Logf("%s\n%s", block[2], out); err != nil {
				t.Fatal(err)
			}
		}
	}

	// The gate that the tutorial ends with must be able to fail.
	out, err := sh(`sed -i.old 's/5 \* time.Minute/time.Minute/' test/sim/main.go; go run ./test/sim gate --baseline test/sim/baseline.json`)
	if err == nil || !strings.Contains(out, "reconciles") {
		t.Errorf("five times the polling passed the gate: %v\n%s", err, out)
	}
}

const firstTest = "ctrlsim init; go mod tidy; go test -v ./test/sim"

func TestHarnessWithGapsPasses(t *testing.T) {
	_, sh := newcomer(t, unpack(t, "guestbook", "grown"))
	if out, err := sh(firstTest); err != nil || !strings.Contains(out, "--- PASS: TestScenarios/first/default") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestHarnessWithNoControllerFails(t *testing.T) {
	_, sh := newcomer(t, bare)
	if out, err := sh(firstTest); err == nil || !strings.Contains(out, "adds no controller") {
		t.Errorf("%v\n%s", err, out)
	}
}
