package scaffold

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ctrlsim/ctrlsim/sim"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// bare is a module with nothing in it.
var bare = fstest.MapFS{"go.mod": {Data: []byte("module example.com/bare/v2\r\n\r\nrequire sigs.k8s.io/controller-runtime v0.19.0\r\n")}}

// unpack reads archives of testdata, each over the one before.
func unpack(t *testing.T, names ...string) fstest.MapFS {
	t.Helper()
	project := fstest.MapFS{}
	for _, name := range names {
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.Files {
			project[f.Name] = &fstest.MapFile{Data: f.Data}
		}
	}
	return project
}

func scaffoldOf(t *testing.T, project fs.FS) *Scaffold {
	t.Helper()
	s, err := For(t.Context(), project)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestGolden(t *testing.T) {
	for name, project := range map[string]fstest.MapFS{
		"guestbook": unpack(t, "guestbook"),
		"grown":     unpack(t, "guestbook", "grown"),
		"bare":      bare,
	} {
		t.Run(name, func(t *testing.T) {
			s := scaffoldOf(t, project)
			archive := &txtar.Archive{Comment: []byte(strings.Join(append([]string{strings.Join(s.Found, ", ")}, s.Notes...), "\n"))}
			for _, f := range s.Files {
				archive.Files = append(archive.Files, txtar.File{Name: f.Path, Data: f.Data})
			}
			got, golden := txtar.Format(archive), filepath.Join("testdata", name+".golden")
			if *update {
				if err := os.WriteFile(golden, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(golden); err != nil || string(got) != string(want) {
				t.Errorf("this differs from %s (%v); -update rewrites it:\n%s", golden, err, got)
			}
		})
	}
}

func TestHarnessIsShort(t *testing.T) {
	lines := 0
	for _, f := range scaffoldOf(t, unpack(t, "guestbook")).Files {
		if f.Path != Folder+"/main.go" {
			continue
		}
		_, code, _ := strings.Cut(string(f.Data), "\n)\n") // what follows the imports
		for line := range strings.Lines(code) {
			if strings.TrimSpace(line) != "" {
				lines++
			}
		}
	}
	if lines == 0 || lines > 20 {
		t.Errorf("the harness has %d lines, want at most 20", lines)
	}
}

func TestRefusals(t *testing.T) {
	broken := unpack(t, "guestbook")
	broken["config/crd/bases/broken.yaml"] = &fstest.MapFile{Data: []byte("a: [")}
	for want, project := range map[string]fstest.MapFS{
		"no go.mod":       {},
		"names no module": {"go.mod": {Data: []byte("go 1.26\n")}},
		"broken.yaml:":    broken,
	} {
		if _, err := For(t.Context(), project); !errors.Is(err, sim.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	s := &Scaffold{Files: []File{{"config/ctrlsim.go", []byte("new")}, {Folder + "/scenarios/first.yaml", []byte("new")}}}
	for _, inTheWay := range []string{Folder + "/scenarios/first.yaml", Folder + "/other.go", Folder + "/scenarios"} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{inTheWay: {Data: []byte("mine")}}); err != nil {
			t.Fatal(err)
		}
		err := s.Write(dir)
		kept, _ := os.ReadFile(filepath.Join(dir, inTheWay))
		_, absent := os.Stat(filepath.Join(dir, s.Files[0].Path))
		if !errors.Is(err, sim.ErrBadInput) || string(kept) != "mine" || absent == nil {
			t.Errorf("with %s: got error %v, content %q, and another file written: %t", inTheWay, err, kept, absent == nil)
		}
	}
	dir := t.TempDir()
	if err := s.Write(dir); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(dir, s.Files[1].Path)); string(got) != "new" {
		t.Errorf("got %q, %v", got, err)
	}
}
