// Package imports tests which packages reach which, directly or through others,
// and what a module that requires ctrlsim gets with it.
package imports

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ctrlsim/ctrlsim"

// layers has the parts of the module from the top down. A part reaches only itself
// and the lines below its own. A package belongs to the part with the longest path.
var layers = [][]string{
	{"test"},
	{"cmd/ctrlsim"},
	{"scenarios", "cmd/ctrlsim/app", "cmd/manager"},
	{"cmd/ctrlsim/internal"},
	{"reports"},
	{"bench"},
	{"sim/simtest"},
	{"internal/frontend"},
	{"sim"},
	{"sim/internal/run"},
	{"sim/internal/timeline", "sim/internal/judge"},
	{"sim/internal/cluster", "sim/internal/services", "sim/internal/process"},
	{"sim/internal/network"},
	{"sim/internal/kernel"},
	{"sim/internal/scenario"},
	{"sim/internal"},
	{"internal", "controller"},
}

func partOf(pkg string) (part string, line int) {
	for i, parts := range layers {
		for _, p := range parts {
			if strings.HasPrefix(pkg+"/", p+"/") && len(p) > len(part) {
				part, line = p, i
			}
		}
	}
	return part, line
}

func mayReach(from, to string) bool {
	upper, upperLine := partOf(from)
	lower, lowerLine := partOf(to)
	switch {
	case upper == lower:
		return true
	case lower == "controller":
		return slices.Contains([]string{"test", "cmd/ctrlsim", "scenarios", "cmd/manager"}, upper)
	case upper == "cmd/manager":
		return false
	case upper == "scenarios":
		return lowerLine > upperLine && !slices.Contains([]string{"reports", "bench", "internal/frontend"}, lower)
	}
	return lowerLine > upperLine
}

// checkout gives the module's root. It reads every folder, since go test's cache
// sees only what this process reads, and not what the go command does.
func checkout(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err == nil {
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "dist") {
				return fs.SkipDir
			}
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func goIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func TestDependenciesPointDown(t *testing.T) {
	checked := 0
	for line := range strings.Lines(goIn(t, checkout(t), "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module+"/")
		if part, _ := partOf(from); part == "" {
			t.Errorf("%s has no place among the layers", from)
		}
		for _, path := range paths[1:] {
			if to, ours := strings.CutPrefix(path, module+"/"); ours {
				if checked++; !mayReach(from, to) {
					t.Errorf("%s reaches %s", from, to)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("go list showed no dependency")
	}
}

// go mod tidy records what the tests of each imported package need too, under any build tag.
func TestAUserGetsNoCloudSDKAndNoBrowserDriver(t *testing.T) {
	root, user := checkout(t), t.TempDir()
	source := "package user\n"
	for _, pkg := range []string{"sim", "sim/simtest", "sim/simtest/simginkgo", "cmd/ctrlsim/app", "reports", "bench"} {
		source += `import _ "` + module + "/" + pkg + "\"\n"
	}
	sums, err := os.ReadFile(filepath.Join(root, "go.sum")) // which spares asking the checksum database
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"user.go": []byte(source), "go.sum": sums} {
		if err := os.WriteFile(filepath.Join(user, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goIn(t, user, "mod", "init", "example.com/user")
	goIn(t, user, "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	goIn(t, user, "mod", "tidy")
	if sums, err = os.ReadFile(filepath.Join(user, "go.sum")); err != nil || !strings.Contains(string(sums), "sigs.k8s.io/controller-runtime ") {
		t.Fatalf("go.sum lacks controller-runtime: %v", err)
	}
	unwanted := regexp.MustCompile(`(?m)^github.com/(aws/|Azure/azure-sdk|AzureAD/|chromedp/)\S*`).FindAllString(string(sums), -1)
	if len(unwanted) > 0 {
		t.Errorf("go.sum has %v\n%s", slices.Compact(slices.Clone(unwanted)), goIn(t, user, "mod", "why", "-m", unwanted[0]))
	}
}
