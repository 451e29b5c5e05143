package scaffold

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// copier rewrites an expression of main so that it can stand in the harness:
// variables become their values, and flags their defaults.
//
// It copies a call only if that goes to Kubernetes' libraries or makes the
// reconciler itself. Any other may well make a client of a real cloud.
type copier struct {
	*source
	imports *imports
	// left has the reconciler's fields that were left out.
	left []string
	// open holds the variables that are being replaced, to stop at a circle.
	open []types.Object
	// whole is the expression being copied, inside which function literals may declare names.
	whole ast.Node
}

// setup copies a call that registers something with the manager.
func (c *copier) setup(call *ast.CallExpr) (string, bool) {
	selector := call.Fun.(*ast.SelectorExpr)
	receiver, ok := c.receiver(selector.X)
	if !ok {
		return "", false
	}
	arguments, ok := c.arguments(call)
	return receiver + "." + selector.Sel.Name + arguments, ok
}

// receiver copies what a setup method is called on: the reconciler.
func (c *copier) receiver(e ast.Expr) (string, bool) {
	switch n := ast.Unparen(e).(type) {
	case *ast.Ident:
		if value := c.valueOf(n); value != nil {
			defer c.enter(n)()
			return c.receiver(value)
		}
	case *ast.UnaryExpr:
		if literal, ok := n.X.(*ast.CompositeLit); ok {
			text, ok := c.fields(literal)
			return "(&" + text + ")", ok
		}
	case *ast.CompositeLit:
		text, ok := c.fields(n)
		return "(&" + text + ")", ok
	case *ast.CallExpr:
		if _, ok := n.Fun.(*ast.SelectorExpr); ok {
			return c.setup(n)
		}
	}
	return c.copy(e)
}

// fields copies a reconciler's literal, less the fields that cannot be copied.
func (c *copier) fields(literal *ast.CompositeLit) (string, bool) {
	name, ok := c.copy(literal.Type)
	var kept []string
	for _, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if !keyed {
			return c.copy(literal)
		}
		before := c.imports.clone()
		if value, ok := c.copy(pair.Value); ok {
			kept = append(kept, types.ExprString(pair.Key)+": "+value)
		} else {
			c.imports = before
			c.left = append(c.left, c.quote(pair)+"; give "+name+" a value or a fake for it")
		}
	}
	if text := name + "{" + strings.Join(kept, ", ") + "}"; len(kept) <= 3 || len(text) < 100 {
		return text, ok
	}
	return name + "{\n" + strings.Join(kept, ",\n") + ",\n}", ok
}

func (c *copier) arguments(call *ast.CallExpr) (string, bool) {
	texts := make([]string, len(call.Args))
	for i, argument := range call.Args {
		var ok bool
		if texts[i], ok = c.copy(argument); !ok {
			return "", false
		}
	}
	if call.Ellipsis.IsValid() {
		texts[len(texts)-1] += "..."
	}
	return "(" + strings.Join(texts, ", ") + ")", true
}

// copy gives the text of e with each name replaced, or false if one cannot be.
func (c *copier) copy(e ast.Expr) (string, bool) {
	defer func(outer ast.Node) { c.whole = outer }(c.whole)
	c.whole = e
	var out strings.Builder
	done, ok := e.Pos(), true
	replace := func(n ast.Node, text string, copied bool) bool {
		out.WriteString(c.between(done, n.Pos()) + text)
		done, ok = n.End(), ok && copied
		return false
	}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			text, copied := c.name(n)
			return replace(n, text, copied)
		case *ast.SelectorExpr:
			ast.Inspect(n.X, visit)
			return false
		case *ast.KeyValueExpr:
			// A field's name has no object, or one that only happens to be spelled alike.
			if key, isName := n.Key.(*ast.Ident); isName && (c.object(key) == nil || key.IsExported()) {
				ast.Inspect(n.Value, visit)
				return false
			}
		case *ast.StarExpr:
			if value := c.flagDefault(n.X); value != nil {
				text, copied := c.copy(value)
				return replace(n, text, copied)
			}
		case *ast.UnaryExpr:
			_, ofName := n.X.(*ast.Ident)
			ok = ok && (n.Op != token.AND || !ofName)
		case *ast.CallExpr:
			if _, name := c.callee(n); name == "SetupSignalHandler" {
				return replace(n, contextName, true)
			}
			ok = ok && c.harmless(n)
		}
		return ok
	}
	ast.Inspect(e, visit)
	return out.String() + c.between(done, e.End()), ok
}

// harmless reports whether a call stays within the process and the simulated cluster.
func (c *copier) harmless(call *ast.CallExpr) bool {
	imported, ok := c.object(root(call)).(*types.PkgName)
	if !ok {
		return true // a method or a conversion; what it is called on is judged by itself
	}
	pkg := imported.Imported().Path()
	if _, name := c.callee(call); strings.Contains(name, "GetConfig") || name == "InClusterConfig" || strings.HasSuffix(pkg, "/clientcmd") {
		return false
	} else if pkg == "os" {
		return name == "Getenv"
	}
	return strings.HasPrefix(pkg, "k8s.io/") || strings.HasPrefix(pkg, controllerRuntime) ||
		slices.Contains([]string{"context", "fmt", "strings", "time", "regexp"}, pkg)
}

func (c *copier) name(n *ast.Ident) (string, bool) {
	object := c.object(n)
	if imported, ok := object.(*types.PkgName); ok {
		return c.imports.name(imported.Imported().Path(), n.Name, imported.Imported().Name()), true
	}
	switch {
	case object == nil:
		return n.Name, n.Name == "_"
	case object.Parent() == types.Universe, c.whole.Pos() <= object.Pos() && object.Pos() < c.whole.End():
		return n.Name, true
	case c.aliases[object] != "":
		return c.aliases[object], true
	}
	value := c.valueOf(n)
	if value == nil || c.shared(value) {
		return "", false
	}
	defer c.enter(n)()
	text, ok := c.copy(value)
	if _, isSum := value.(*ast.BinaryExpr); isSum && c.whole != n {
		text = "(" + text + ")"
	}
	return text, ok
}

// shared reports whether a variable's value is something that its users have in
// common, such as a channel, of which each copy would be another.
func (c *copier) shared(value ast.Expr) bool {
	switch value := value.(type) {
	case *ast.UnaryExpr:
		return value.Op == token.AND
	case *ast.CompositeLit:
		_, isMap := value.Type.(*ast.MapType)
		return isMap && len(value.Elts) == 0
	case *ast.CallExpr:
		pkg, _ := c.callee(value)
		function, _ := value.Fun.(*ast.Ident)
		return function != nil && (function.Name == "make" || function.Name == "new") ||
			strings.HasSuffix(pkg, "/workqueue") || strings.HasSuffix(pkg, "/flowcontrol")
	}
	return false
}

// valueOf gives the one value that a variable ever has, or nil.
func (c *copier) valueOf(n *ast.Ident) ast.Expr {
	object := c.object(n)
	if values := c.values[object]; len(values) == 1 && c.aliases[object] == "" && !slices.Contains(c.open, object) {
		return values[0]
	}
	return nil
}

func (c *copier) enter(n *ast.Ident) (leave func()) {
	c.open = append(c.open, c.object(n))
	return func() { c.open = c.open[:len(c.open)-1] }
}

// flagDefault gives the default of x, after x := flag.Duration(name, value, usage).
func (c *copier) flagDefault(e ast.Expr) ast.Expr {
	name, ok := e.(*ast.Ident)
	if !ok {
		return nil
	}
	if call, ok := c.valueOf(name).(*ast.CallExpr); ok && len(call.Args) >= 3 {
		if pkg, _ := c.callee(call); isFlags(pkg) {
			return call.Args[len(call.Args)-2]
		}
	}
	return nil
}
