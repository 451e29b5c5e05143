package scaffold

import (
	"go/ast"
	gobuild "go/build"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// source is what the project's Go files say, by their syntax alone.
type source struct {
	// mains has the folder of each main package, in order.
	mains []string
	// imports has what the files of each folder import.
	imports     map[string][]string
	reconcilers []*reconciler
}

// reconciler is a type with a Reconcile method.
type reconciler struct {
	folder, name string
	// file holds the method. It is empty for a type that turns out to have none.
	file string
	// kind is the Go type that its methods give to For, or else the one that it is named after.
	kind string
	stub bool
}

func (p *project) readSource() *source {
	s := &source{imports: map[string][]string{}}
	linux := gobuild.Default
	linux.GOOS = "linux"
	for _, name := range p.files {
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		data, err := p.readFile(name)
		if err != nil {
			continue
		}
		// What does not parse is the compiler's to report. The part that does still counts.
		file, _ := parser.ParseFile(token.NewFileSet(), name, data, parser.SkipObjectResolution)
		folder := path.Dir(name)
		if built, _ := linux.MatchFile(p.onDisk(folder), path.Base(name)); built && file.Name.Name == "main" {
			s.mains = append(s.mains, folder)
		}
		for _, spec := range file.Imports {
			if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
				s.imports[folder] = append(s.imports[folder], imported)
			}
		}
		for _, decl := range file.Decls {
			if method, ok := decl.(*ast.FuncDecl); ok && method.Recv.NumFields() == 1 && method.Body != nil {
				s.readMethod(name, method)
			}
		}
	}
	s.mains = distinct(s.mains)
	s.reconcilers = where(s.reconcilers, func(r *reconciler) bool { return r.file != "" })
	return s
}

func (s *source) readMethod(file string, method *ast.FuncDecl) {
	owner := func() *reconciler {
		folder, name := path.Dir(file), typeName(method.Recv.List[0].Type)
		i := slices.IndexFunc(s.reconcilers, func(r *reconciler) bool { return r.folder == folder && r.name == name })
		if i < 0 {
			i, s.reconcilers = len(s.reconcilers), append(s.reconcilers, &reconciler{folder: folder, name: name, kind: strings.TrimSuffix(name, "Reconciler")})
		}
		return s.reconcilers[i]
	}
	if method.Name.Name == "Reconcile" && method.Type.Results.NumFields() == 2 {
		r := owner()
		r.file, r.stub = file, onlyReturns(method.Body)
	}
	for node := range ast.Preorder(method.Body) {
		if call, ok := node.(*ast.CallExpr); ok && typeName(call.Fun) == "For" && len(call.Args) > 0 {
			if object, ok := call.Args[0].(*ast.UnaryExpr); ok {
				if literal, ok := object.X.(*ast.CompositeLit); ok {
					owner().kind = typeName(literal.Type)
				}
			}
		}
	}
}

// typeName gives the last name in T, *T or pkg.T.
func typeName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.StarExpr:
		return typeName(e.X)
	}
	return ""
}

// onlyReturns reports whether a body is kubebuilder's: it may throw a logger
// away, and then returns an empty result and no error.
func onlyReturns(body *ast.BlockStmt) bool {
	rest := where(body.List, func(statement ast.Stmt) bool {
		discard, ok := statement.(*ast.AssignStmt)
		if !ok || len(discard.Lhs) != 1 || typeName(discard.Lhs[0]) != "_" {
			return true
		}
		call, ok := discard.Rhs[0].(*ast.CallExpr)
		return !ok || !slices.Contains([]string{"FromContext", "WithValues"}, typeName(call.Fun))
	})
	if len(rest) != 1 {
		return false
	}
	last, ok := rest[0].(*ast.ReturnStmt)
	if !ok || len(last.Results) != 2 || typeName(last.Results[1]) != "nil" {
		return false
	}
	result, ok := last.Results[0].(*ast.CompositeLit)
	return ok && len(result.Elts) == 0
}

// usesClient reports whether a folder's package leads to a Kubernetes client, by way of the module's own packages.
func (s *source) usesClient(module, folder string) bool {
	for queue, seen := []string{folder}, map[string]bool{folder: true}; len(queue) > 0; queue = queue[1:] {
		for _, imported := range s.imports[queue[0]] {
			if own := path.Join(".", strings.TrimPrefix(imported, module)); within(module, imported) && !seen[own] {
				queue, seen[own] = append(queue, own), true
			}
			if within("k8s.io/client-go", imported) || within("sigs.k8s.io/controller-runtime", imported) {
				return true
			}
		}
	}
	return false
}
