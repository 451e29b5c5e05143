package scaffold

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// The names that the harness gives Setup's arguments.
const (
	managerName = "mgr"
	contextName = "ctx"
)

// wiring is how the project's main sets its manager up, as Go for the harness.
type wiring struct {
	// Schemes and Setups are calls that each return an error.
	Schemes, Setups []string
	// Webhooks counts those of Setups that register webhooks.
	Webhooks int
	// Todo has what could not be carried over.
	Todo []string

	imports     *imports
	lostWebhook bool
}

func (p *project) wiring() *wiring {
	w := &wiring{imports: harnessImports()}
	if s := p.managerSource(); s != nil {
		w.read(s)
	}
	if len(w.Setups) == 0 && len(w.Todo) == 0 {
		w.Todo = []string{"no call that sets up a controller was found in . or under cmd; call your SetupWithManager in Setup"}
	}
	if len(w.Schemes) > 0 {
		w.imports.name("k8s.io/client-go/kubernetes/scheme", "scheme", "scheme")
	}
	return w
}

func (w *wiring) read(s *source) {
	// A call whose one result goes to err can stand in errors.Join.
	givesError := map[ast.Expr]bool{}
	s.inspect(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if name, ok := n.Lhs[0].(*ast.Ident); ok && len(n.Lhs) == 1 && name.Name == "err" {
				givesError[n.Rhs[0]] = true
			}
		case *ast.CompositeLit:
			w.readOptions(s, n)
		case *ast.CallExpr:
			return !w.readCall(s, n, givesError[n])
		}
		return true
	})
}

// readCall reports whether call is part of the wiring.
func (w *wiring) readCall(s *source, call *ast.CallExpr, givesError bool) bool {
	pkg, name := s.callee(call)
	onManager := s.aliases[s.object(root(call))] == managerName
	switch {
	case pkg != "" && (name == "AddToScheme" || name == "Install") && len(call.Args) == 1:
		if pkg != "k8s.io/client-go/kubernetes/scheme" {
			imported := s.object(root(call)).(*types.PkgName)
			add := w.imports.name(pkg, imported.Name(), imported.Imported().Name()) + "." + name + "(scheme.Scheme)"
			if !slices.Contains(w.Schemes, add) {
				w.Schemes = append(w.Schemes, add)
			}
		}
		return true
	case name == "":
		return false // one of main's own functions, whose body is read where it stands
	case onManager && name == "Add" && strings.Contains(s.between(call.Lparen, call.Rparen), "CertWatcher"):
		return true
	case onManager && slices.Contains([]string{"Add", "IndexField", "Register"}, name):
		givesError = name != "Register"
	case name == "Complete" && strings.Contains(s.between(call.Pos(), call.End()), "ManagedBy("):
		givesError = true
	case slices.ContainsFunc(call.Args, s.isManager):
		givesError = givesError || strings.HasSuffix(name, "WithManager")
	default:
		return false
	}

	isWebhook := strings.Contains(s.between(call.Pos(), call.End()), "Webhook")
	c := &copier{source: s, imports: w.imports.clone()}
	text, ok := c.setup(call)
	if !ok || !givesError {
		w.Todo, w.lostWebhook = append(w.Todo, s.quote(call)+"; do the same in Setup"), w.lostWebhook || isWebhook
		return true
	}
	w.Setups, w.Todo, w.imports = append(w.Setups, text), append(w.Todo, c.left...), c.imports
	if isWebhook {
		w.Webhooks++
	}
	return true
}

// readOptions marks the manager's options that change what a controller sees.
func (w *wiring) readOptions(s *source, literal *ast.CompositeLit) {
	if pkg, name := s.qualified(literal.Type); name != "Options" || pkg != controllerRuntime && pkg != controllerRuntime+"/pkg/manager" {
		return
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok &&
			slices.Contains([]string{"Cache", "NewCache", "Client", "NewClient", "Controller"}, types.ExprString(pair.Key)) {
			w.Todo = append(w.Todo, s.quote(pair)+"; do the same in the System's Options")
		}
	}
}
