//go:build patched && linux

package gobuild

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/internal/overlay"
)

func unpack(t *testing.T, archive string) string {
	dir := filepath.Join(t.TempDir(), "a module")
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func snapshot(dir string) (text string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // a folder has none
		text += name + string(content)
		return nil
	})
	return text
}

func build(t *testing.T, r Request) Binary {
	t.Helper()
	binary, err := Build(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// run returns the program after an hour, with its last turn.
func run(t *testing.T, binary Binary, coverDir string) (*lockstep.Process, lockstep.Turn) {
	t.Helper()
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	process, turn, err := lockstep.Start(lockstep.Spec{Binary: binary.Path, Now: start, Root: t.TempDir(), CoverDir: coverDir})
	t.Cleanup(process.Kill)
	if err == nil && turn.Exit == nil {
		turn, err = process.Step(start.Add(time.Hour), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return process, turn
}

func wantOutput(t *testing.T, binary Binary, want string) {
	t.Helper()
	if _, turn := run(t, binary, ""); !strings.HasPrefix(string(turn.Output), want) {
		t.Errorf("got %q, want %q", turn.Output, want)
	}
}

const (
	goMod   = "-- go.mod --\nmodule app\ngo 1.20\n"
	mainLib = `-- main.go --
package main
import ("time"; "example.com/lib")
var version string
func main() { <-time.After(time.Hour); println(lib.Born.Year(), time.Now().Hour(), version) }
`
	libSource = "package lib\nimport \"time\"\nvar Born = time.Now()\n"
	localLib  = "-- lib/go.mod --\nmodule example.com/lib\n-- lib/lib.go --\n" + libSource
)

func TestLayouts(t *testing.T) {
	for name, archive := range map[string]string{
		"replace":   goMod + "require example.com/lib v1.0.0\nreplace example.com/lib => ./lib\n" + mainLib + localLib,
		"workspace": goMod + mainLib + localLib + "-- go.work --\ngo 1.20\nuse (\n.\n./lib\n)\n",
		"vendor": goMod + "require example.com/lib v1.0.0\n" + mainLib + "-- vendor/example.com/lib/lib.go --\n" + libSource +
			"-- vendor/modules.txt --\n# example.com/lib v1.0.0\n## explicit\nexample.com/lib\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOFLAGS", "-mod=mod")
			dir := unpack(t, archive)
			before := snapshot(dir)
			wantOutput(t, build(t, Request{Dir: dir, LDFlags: "-X 'main.version=v 1'"}), "2030 1 v 1\n")
			if snapshot(dir) != before {
				t.Error("the build changed the module")
			}
		})
	}
}

func TestAPackageOfADependency(t *testing.T) {
	wantOutput(t, build(t, Request{Package: "golang.org/x/mod/gosumcheck"}), "usage: gosumcheck")
}

func TestBinariesAreCachedAndNeverChange(t *testing.T) {
	const source = "//go:build chosen\npackage main\nfunc main() { println(%d) }\n"
	r := Request{Dir: unpack(t, goMod+"-- main.go --\n"+fmt.Sprintf(source, 1)), Tags: []string{"chosen"}}
	var together [3]Binary
	var builds sync.WaitGroup
	for i := range together {
		builds.Go(func() { together[i] = must(Build(t.Context(), r)) })
	}
	if builds.Wait(); together[0].Path != together[1].Path || together[1].Path != together[2].Path {
		t.Errorf("one program gave %v", together)
	}
	if err := os.WriteFile(filepath.Join(r.Dir, "main.go"), fmt.Appendf(nil, source, 2), 0o644); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, build(t, r), "2\n")
	wantOutput(t, together[0], "1\n")
}

func TestRefusals(t *testing.T) {
	const cgo = "-- c/c.go --\npackage c\nimport \"C\"\nfunc F() {}\n-- main.go --\npackage main\nimport \"app/c\"\nfunc main() { c.F() }\n"
	for _, c := range []struct{ files, pkg, want string }{
		{"-- main.go --\npackage main\nfunc main() { missing() }\n", "", "# app\n./main.go:2:15: undefined: missing"},
		{"-- main.go --\npackage main\nimport _ \"example.com/absent\"\n", "", "main.go:2:8: no required module provides package example.com/absent"},
		{"-- lib.go --\npackage lib\n", "", "app is package lib, and a program is a main package"},
		{"-- a/a.go --\npackage main\n-- b/b.go --\npackage main\n", "./...", "./... matches 2 packages"},
		{cgo, "", "not modelled: package app/c needs cgo"},
		{cgo + "-- c/doc.go --\npackage c\n", "", "not modelled: package app/c needs cgo"},
	} {
		_, err := Build(t.Context(), Request{Dir: unpack(t, goMod+c.files), Package: c.pkg})
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || errors.Is(err, input.ErrBad) == strings.HasPrefix(c.want, "not modelled") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestCoverageOutlivesAKill(t *testing.T) {
	const source = "package main\nfunc reached() { println() }\nfunc missed() { println() }\nfunc main() { reached(); select {} }\n"
	dir, counters := unpack(t, goMod+"-- main.go --\n"+source), t.TempDir()
	binary := build(t, Request{Dir: dir, Cover: true})
	for range 2 {
		process, _ := run(t, binary, counters)
		process.Kill()
	}
	if saved := must(filepath.Glob(counters + "/covcounters.*")); len(saved) != 2 {
		t.Errorf("two processes saved %v", saved)
	}
	report := strings.Join(strings.Fields(string(must(exec.CommandContext(t.Context(), "go", "tool", "covdata", "func", "-i", counters).Output()))), " ")
	if !strings.Contains(report, "reached 100.0%") || !strings.Contains(report, "missed 0.0%") {
		t.Error(report)
	}
}

// impostor is a module with one package, at the path of one that has a hook.
func impostor(module, pkg, file, source string) (requirement, files string) {
	name := filepath.Base(pkg)
	return fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => ./%s\n", module, name),
		fmt.Sprintf("-- %s/go.mod --\nmodule %s\ngo 1.20\n-- %[1]s/%[3]s/%s --\npackage %[1]s\n%[5]s\n", name, module, pkg, file, source)
}

func TestUnknownVersionsRun(t *testing.T) {
	needQueue, queue := impostor("k8s.io/client-go", "util/workqueue", "queue.go", "")
	// This one has the text that the hook looks for, and nothing else that it needs.
	needMetrics, metrics := impostor("github.com/prometheus/client_golang", "prometheus", "registry.go",
		"type Registry struct{}\ntype Collector int\nfunc (r *Registry) Register(c Collector) error { return nil }")
	binary := build(t, Request{Dir: unpack(t, goMod+needQueue+needMetrics+queue+metrics+`-- main.go --
package main
import (_ "k8s.io/client-go/util/workqueue"; _ "github.com/prometheus/client_golang/prometheus")
func main() { println("runs") }
`)})
	if got := fmt.Sprint(binary.Lacks); got != "[errors metrics reconciles]" {
		t.Errorf("it lacks %s", got)
	}
	wantOutput(t, binary, "runs")
}

func TestHookedAndUnhookedPackagesNeverMix(t *testing.T) {
	need, webhook := impostor("sigs.k8s.io/controller-runtime", "pkg/webhook/admission", "webhook.go",
		"func Handle() { defer func() { if r := recover(); r != nil { println(\"recovered\") } }(); panic(1) }")
	dir := unpack(t, goMod+need+webhook+"-- main.go --\npackage main\nimport \"sigs.k8s.io/controller-runtime/pkg/webhook/admission\"\nfunc main() { admission.Handle() }\n")
	t.Setenv("CGO_ENABLED", "0")
	for range 2 {
		unhooked := must(overlay.Command(t.Context(), []string{"run", "-C", dir, "."}, io.Discard))
		if out, err := unhooked.CombinedOutput(); string(out) != "recovered\n" {
			t.Errorf("the patched build: %v\n%s", err, out)
		}
		if _, turn := run(t, build(t, Request{Dir: dir}), ""); len(turn.Messages) != 1 || turn.Messages[0].Event.Panic != "sigs.k8s.io/controller-runtime/pkg/webhook/admission.Handle (webhook.go:2)\nmain.main (main.go:3)" {
			t.Errorf("the program said %+v", turn.Messages)
		}
	}
}

func BenchmarkRepeatedBuild(b *testing.B) {
	r := Request{Package: "../lockstep/testdata/operator"}
	must(Build(b.Context(), r))
	for b.Loop() {
		must(Build(b.Context(), r))
	}
}
