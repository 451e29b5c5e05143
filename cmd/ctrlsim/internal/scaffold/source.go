package scaffold

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

// source is the package that starts the project's manager. Its names are
// resolved, but nothing is known of what it imports.
type source struct {
	*project
	set   *token.FileSet
	files []*ast.File
	text  map[string][]byte
	info  *types.Info
	scope *types.Scope
	// values holds what each variable or constant is given, anywhere. A nil
	// entry is a value that cannot be told.
	values map[types.Object][]ast.Expr
	// aliases has the variables for which the harness has one of its own.
	aliases map[types.Object]string
}

// managerSource finds the package that makes a manager, or gives nil.
func (p *project) managerSource() *source {
	folders := []string{"cmd", ".", "cmd/manager"}
	for _, pattern := range []string{"cmd/*", "cmd/*/*"} {
		more, _ := fs.Glob(p.fsys, pattern)
		folders = append(folders, more...)
	}
	for _, folder := range folders {
		s := &source{project: p, set: token.NewFileSet(), text: map[string][]byte{}}
		starts := false
		for _, name := range p.goIn(folder) {
			if file, text := p.parse(s.set, name, 0); file != nil {
				s.files, s.text[name] = append(s.files, file), text
				starts = starts || bytes.Contains(text, []byte(".NewManager(")) || bytes.Contains(text, []byte("manager.New("))
			}
		}
		if starts {
			s.resolve()
			return s
		}
	}
	return nil
}

// Import gives an empty package, so that the type checker resolves names without a build.
func (s *source) Import(importPath string) (*types.Package, error) {
	name := path.Base(importPath)
	if folder, own := strings.CutPrefix(importPath, s.Module+"/"); own && s.packageIn(folder) != "" {
		name = s.packageIn(folder)
	} else if prefix, major, _ := module.SplitPathVersion(importPath); major != "" && !strings.Contains(importPath, "/api") {
		name = path.Base(prefix)
	}
	pkg := types.NewPackage(importPath, strings.ReplaceAll(name, "-", ""))
	pkg.MarkComplete()
	return pkg, nil
}

func (s *source) resolve() {
	s.info = &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	s.values, s.aliases = map[types.Object][]ast.Expr{}, map[types.Object]string{}
	config := types.Config{Importer: s, Error: func(error) {}}
	pkg, _ := config.Check("main", s.set, s.files, s.info) // every use of an import is an error
	s.scope = pkg.Scope()
	s.inspect(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				s.assign(target, i, n.Rhs, len(n.Lhs) == len(n.Rhs) && (n.Tok == token.DEFINE || n.Tok == token.ASSIGN))
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				s.declare(name, n.Type)
				if len(n.Values) > 0 {
					s.assign(name, i, n.Values, len(n.Names) == len(n.Values))
				}
			}
		case *ast.Field:
			for _, name := range n.Names {
				s.declare(name, n.Type)
			}
		case *ast.CallExpr:
			// flag.DurationVar(&x, name, value, usage) gives x its default.
			if pkg, name := s.callee(n); isFlags(pkg) && strings.HasSuffix(strings.TrimSuffix(name, "P"), "Var") && len(n.Args) >= 4 {
				if address, ok := n.Args[0].(*ast.UnaryExpr); ok {
					s.assign(address.X, len(n.Args)-2, n.Args, true)
					return false
				}
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				s.assign(n.X, 0, nil, false)
			}
		}
		return true
	})
}

func isFlags(pkg string) bool { return pkg == "flag" || pkg == "github.com/spf13/pflag" }

// assign notes that target is given the i-th of values, or a value that cannot be told.
func (s *source) assign(target ast.Expr, i int, values []ast.Expr, told bool) {
	name, whole := target.(*ast.Ident)
	object := s.object(root(target))
	if object == nil {
		return
	}
	var value ast.Expr
	if told && whole {
		value = values[i]
	}
	s.values[object] = append(s.values[object], value)
	if i > 0 || len(values) == 0 || name == nil {
		return
	}
	switch pkg, function := s.callee(values[0]); path.Base(pkg) + "." + function {
	case "controller-runtime.NewManager", "manager.New":
		s.aliases[object] = managerName
	case "controller-runtime.SetupSignalHandler", "signals.SetupSignalHandler", "signal.NotifyContext", "context.WithCancel":
		s.aliases[object] = contextName
	case "runtime.NewScheme":
		s.aliases[object] = managerName + ".GetScheme()"
	}
}

func (s *source) declare(name *ast.Ident, ofType ast.Expr) {
	switch pkg, typeName := s.qualified(ofType); path.Base(pkg) + "." + typeName {
	case "controller-runtime.Manager", "manager.Manager":
		s.aliases[s.object(name)] = managerName
	case "context.Context":
		s.aliases[s.object(name)] = contextName
	}
}

func (s *source) inspect(visit func(ast.Node) bool) {
	for _, file := range s.files {
		ast.Inspect(file, visit)
	}
}

func (s *source) object(name *ast.Ident) types.Object {
	if name == nil {
		return nil
	}
	object := s.info.ObjectOf(name)
	// The checker passes over some of what follows an error.
	if scope := s.scope.Innermost(name.Pos()); object == nil && scope != nil {
		_, object = scope.LookupParent(name.Name, name.Pos())
	}
	return object
}

// root gives the name at the start of a.b().c, or nil.
func root(e ast.Expr) *ast.Ident {
	for {
		switch n := ast.Unparen(e).(type) {
		case *ast.Ident:
			return n
		case *ast.SelectorExpr:
			e = n.X
		case *ast.CallExpr:
			e = n.Fun
		case *ast.IndexExpr:
			e = n.X
		default:
			return nil
		}
	}
}

// qualified splits pkg.Name into the package's path and the name. Of x.Name it gives only the name.
func (s *source) qualified(e ast.Expr) (pkg, name string) {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	x, _ := selector.X.(*ast.Ident)
	if imported, ok := s.object(x).(*types.PkgName); ok {
		pkg = imported.Imported().Path()
	}
	return pkg, selector.Sel.Name
}

// callee is qualified for what e calls, if it is a call.
func (s *source) callee(e ast.Expr) (pkg, name string) {
	if call, ok := e.(*ast.CallExpr); ok {
		return s.qualified(call.Fun)
	}
	return "", ""
}

func (s *source) isManager(e ast.Expr) bool {
	name, _ := e.(*ast.Ident)
	return name != nil && s.aliases[s.object(name)] == managerName
}

// between gives the text from one place to another.
func (s *source) between(from, to token.Pos) string {
	file := s.set.File(from)
	return string(s.text[file.Name()][file.Offset(from):file.Offset(to)])
}

// quote gives n's place and the start of its text, on one line.
func (s *source) quote(n ast.Node) string {
	const longest = 70
	text := []rune(strings.Join(strings.Fields(s.between(n.Pos(), n.End())), " "))
	if len(text) > longest {
		text = slices.Concat(text[:longest], []rune("..."))
	}
	at := s.set.Position(n.Pos())
	return fmt.Sprintf("%s:%d has `%s`", at.Filename, at.Line, string(text))
}
