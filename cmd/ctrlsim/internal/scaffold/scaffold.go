// Package scaffold owns `ctrlsim init`: it reads an operator's project, without
// building it, and writes its first scenarios.
//
// It works out four things, each in a file of its own: the main package, the
// install, the container of that install in which the package runs, and the
// samples. A wrong guess here would test something other than what ships, so
// every choice is told with its reason, and where several answers remain, the
// error names them and the flag that decides.
//
// The scenario of the samples checks that the operator does some work on each
// kind. Where the source shows a Reconcile that is still kubebuilder's empty
// stub, that check is run by a variant that expects it to fail. The project then
// passes as it is, and the first real work makes that variant fail, so the check
// cannot be left switched off by mistake.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"path"
	"strconv"
	"strings"
	"text/template"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Folder is where the scenarios go, from the project's root.
const Folder = "test/sim"

// The flags of init, which errors and notes name.
const (
	PackageFlag = "package"
	InstallFlag = "install"
	ImageFlag   = "image"
)

// Options holds what the user has decided. An empty field is worked out.
type Options struct {
	// Package and Install are paths from the project's root.
	Package, Install, Image string
}

// Scaffold is what to add to a project.
type Scaffold struct {
	Files []File
	// Found says what was worked out and why, and Notes what the user should know.
	Found, Notes []string
	// Read has the path of each file that was read.
	Read []string
}

// File is one file to create. Path has slashes, and starts at the project's root.
type File struct {
	Path string
	Data []byte
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"text": text, "path": fromFolder, "join": strings.Join}).
	ParseFS(templateFiles, "templates/*"))

// For works out the scenarios of the module whose root is dir.
func For(ctx context.Context, dir string, options Options) (*Scaffold, error) {
	p, err := readProject(dir)
	if err != nil {
		return nil, err
	}
	code := p.readSource()
	main, err := p.findMain(code, options.Package)
	if err != nil {
		return nil, err
	}
	in, err := p.findInstall(options.Install)
	if err != nil {
		return nil, err
	}
	op, err := p.findOperator(in, main.Package, options.Image)
	if err != nil {
		return nil, err
	}
	rights := accessOf(in, op)
	samples := p.findSamples(in, rights)
	data := struct {
		Main     build
		Install  *install
		Operator *operator
		Samples  []sample
		Checks   checks
	}{main, in, op, samples, p.checksOf(samples, code, rights)}

	s := &Scaffold{Found: p.found, Notes: p.notes, Read: p.read}
	for _, name := range []string{"install.yaml", "samples.yaml"} {
		var scenario bytes.Buffer
		if err := templates.ExecuteTemplate(&scenario, name+".tmpl", data); err != nil {
			return nil, err
		}
		s.Files = append(s.Files, File{Path: path.Join(Folder, name), Data: scenario.Bytes()})
	}
	return s, ctx.Err()
}

// text writes a string so that a scenario reads it as it is, also inside {...}.
func text(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_-"
	if s == "" || s[0] == '-' || strings.Trim(s, plain) != "" || yamldoc.Resolve(s) != s {
		return strconv.Quote(unexpanded(s))
	}
	return s
}

// unexpanded keeps a scenario from reading ${...} as an expression.
func unexpanded(s string) string { return strings.ReplaceAll(s, "${", "$${") }

// fromFolder writes a path from the project's root as one from Folder.
func fromFolder(name string) string { return text(path.Join("../..", name)) }
