package scenario

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Program is one entry of `programs`.
type Program struct {
	Pos  input.Pos
	Name string
	// Package is a main package, and Dir the absolute path of the folder in which it is built.
	Package, Dir string
	Tags         []string
	LDFlags      string
	// Image is empty for a program that runs outside the cluster.
	Image string
	Args  []string
	Env   map[string]string
}

var programShape = StructOf(
	Key{"package", AText, "The main package, as `go build` takes it. The default is `.`."},
	Key{"dir", AText, "The folder in which the program is built, relative to the scenario file. The default is the scenario file's folder."},
	Key{"module", AText, "A Go module that the `go.mod` above the scenario requires. `dir` is then relative to the root of that module."},
	Key{"image", AText, "Containers with this image run the program. No two programs may have the same image. Without it, the program runs outside the cluster."},
	Key{"args", listOf(AText), "Command-line arguments, which are added after those of the container."},
	Key{"env", MapOf(AText), "Environment variables."},
	Key{"tags", OneOrMore(AText), "Build tags."},
	Key{"ldflags", AText, "Flags for the linker."},
)

// Programs names the programs of all variants, sorted.
func (f *File) Programs() []string {
	all := keysOf(f.root.Get("programs"))
	for _, v := range items(f.root.Get("variants")) {
		all = append(all, keysOf(v.Get("programs"))...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// MayBuild is false if no variant can have a program or the real control plane, whatever its params.
func (f *File) MayBuild() bool {
	return len(f.Programs()) > 0 || slices.ContainsFunc(append([]*Node{f.root}, items(f.root.Get("variants"))...), func(part *Node) bool {
		cluster := part.Get("cluster")
		return cluster != nil && (cluster.Scalar() || cluster.Get("controlPlane") != nil)
	})
}

// checkProgramNames sees to it that the names are known before any param is.
func checkProgramNames(root *Node) error {
	for _, part := range append([]*Node{root}, items(root.Get("variants"))...) {
		programs := part.Get("programs")
		if programs != nil && programs.Scalar() {
			return programs.Pos.Errorf("programs: write each entry out; ${...} may stand only inside one")
		}
		for _, e := range entries(programs) {
			if len(validation.IsDNS1123Label(e.Key.Text)) > 0 {
				return e.Key.Pos.Errorf("program %q: a name has up to 63 lower-case letters, digits and -, and no - at either end", e.Key.Text)
			}
		}
	}
	return nil
}

func (r sectionReader) readPrograms(n *Node) {
	images := map[string]string{}
	for _, e := range entries(n) {
		v := e.Value
		p := Program{
			Pos: e.Key.Pos, Name: e.Key.Text, Package: cmp.Or(Text(v.Get("package")), "."), Dir: r.programDir(e.Key, v),
			Tags: texts(v.Get("tags")), LDFlags: Text(v.Get("ldflags")),
			Image: Text(v.Get("image")), Args: texts(v.Get("args")), Env: r.env(v.Get("env")),
		}
		switch other, taken := images[p.Image]; {
		case strings.HasPrefix(p.Package, "-") || strings.Contains(p.Package, "...") || filepath.IsAbs(p.Package):
			r.Fail(v.Get("package"), "package: expected one main package, such as ./cmd, found %q", p.Package)
		case v.Get("image") == nil:
		case p.Image == "" || strings.ContainsAny(p.Image, " \t\n"):
			r.Fail(v.Get("image"), "image: expected a name such as controller or example.com/app:v2, found %q", p.Image)
		case taken:
			r.Fail(v.Get("image"), "the image %q already belongs to the program %q", p.Image, other)
		}
		images[p.Image], r.plan.Programs = p.Name, append(r.plan.Programs, p)
	}
	slices.SortFunc(r.plan.Programs, func(a, b Program) int { return strings.Compare(a.Name, b.Name) })
}

func (r sectionReader) programDir(name, n *Node) string {
	dir := cmp.Or(n.Get("dir"), nodeOf(".", name))
	at, err := r.files.locate(dir, n.Get("module"))
	if !r.keep(err) {
		return ""
	}
	abs := r.files.onDisk(at.path)
	if info, err := os.Stat(abs); err != nil || !info.IsDir() {
		r.Fail(dir, "dir: there is no folder %q on disk", at.shown)
	}
	return abs
}

func (r sectionReader) env(n *Node) map[string]string {
	for _, e := range entries(n) {
		if e.Key.Text == "" || strings.ContainsAny(e.Key.Text, "=\x00") || strings.Contains(e.Value.Text, "\x00") {
			r.Fail(e.Key, "env: %q cannot be an environment variable", e.Key.Text)
		}
	}
	return TextMap(n)
}

// ProgramNames returns the names of the plan's programs.
func (r *Reader) ProgramNames() (names []string) {
	for _, p := range r.plan.Programs {
		names = append(names, p.Name)
	}
	return names
}

// Program reads the name of a program.
func (r *Reader) Program(n *Node) string {
	if Known(n) && len(r.plan.Programs) == 0 {
		r.Fail(n, "unknown program %q: the scenario has no programs", n.Text)
	} else if Known(n) && !slices.Contains(r.ProgramNames(), n.Text) {
		r.Fail(n, "%s", input.Unknown("program", n.Text, r.ProgramNames()))
	}
	return Text(n)
}

// findKind looks among the plan's kinds. Before the run, it adds a fallback CRD
// to those if that has the kind.
func (r *Reader) findKind(find func(*catalog.Catalog) (*catalog.Kind, error)) (*catalog.Kind, error) {
	p := r.plan
	k, err := find(p.Catalog)
	if err == nil || r.running || len(p.Programs) == 0 {
		return k, err
	}
	if k, err = find(p.Catalog.Or(r.in.FallbackCRDs...)); err == nil {
		p.Catalog, p.FallbackCRDs = p.Catalog.With(k.CRD), append(p.FallbackCRDs, k.CRD)
	}
	return k, err
}
