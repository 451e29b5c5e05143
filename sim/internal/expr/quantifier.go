package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// quantifier is an `all` or `exists` over a Table whose verdict on one key
// depends only on what Tables hold under that key. A Monitor judges such a key
// again only when it changes, so the cost of an event does not grow with the
// number of keys.
type quantifier struct {
	// tables names the range first, and then the others that the body looks into.
	tables []string
	// neutral is the verdict that does not decide: true for all, false for exists.
	neutral types.Bool
}

func (s *Scope) quantifier(c ast.ComprehensionExpr) (quantifier, bool) {
	neutral, ok := c.AccuInit().AsLiteral().(types.Bool)
	if !ok || c.IterRange().Kind() != ast.IdentKind || !s.Measures[c.IterRange().AsIdent()].Keyed {
		return quantifier{}, false
	}
	q := quantifier{[]string{c.IterRange().AsIdent()}, neutral}
	lookups, mentions := 0, 0
	ast.PostOrderVisit(c.LoopStep(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.IdentKind:
			if class := s.class(e.AsIdent()); class != classUnbound && class != classParam {
				mentions++
			}
		case ast.ComprehensionKind:
			if inner := e.AsComprehension(); inner.IterVar() == c.IterVar() || inner.IterVar2() == c.IterVar() || inner.AccuVar() == c.IterVar() {
				ok = false
			}
		case ast.CallKind:
			if table, key := lookup(e.AsCall()); key == c.IterVar() && s.Measures[table].Keyed {
				lookups++
				q.tables = append(q.tables, table)
			}
		}
	}))
	slices.Sort(q.tables[1:])
	q.tables = slices.Compact(q.tables)
	return q, ok && lookups == mentions
}

// lookup returns the two names of m[k], m[?k] or `k in m`.
func lookup(call ast.CallExpr) (table, key string) {
	switch args := call.Args(); call.FunctionName() {
	case operators.Index, operators.OptIndex:
		return args[0].AsIdent(), args[1].AsIdent()
	case operators.In:
		return args[1].AsIdent(), args[0].AsIdent()
	default:
		return "", ""
	}
}

// verdicts is what a Monitor remembers of one quantifier.
type verdicts struct {
	versions []int64
	deciding map[any]bool
	failing  map[any]bool
}

func rememberKeys(quantifiers map[int64]quantifier) interpreter.InterpretableDecoratorV2 {
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		// An attribute that is built on a comprehension has the comprehension's ID.
		_, isAttribute := node.(interpreter.InterpretableAttribute)
		if q, ok := quantifiers[node.ID()]; ok && !isAttribute {
			return &rememberingLoop{node, q}, nil
		}
		return node, nil
	}
}

type rememberingLoop struct {
	interpreter.InterpretableV2
	quantifier
}

func (l *rememberingLoop) Eval(vars interpreter.Activation) ref.Val {
	return l.Exec(interpreter.AsFrame(vars))
}

func (l *rememberingLoop) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	h, _ := frame.ResolveName(evaluationVar)
	ev := h.(handle).evaluation
	if ev.memory == nil {
		return l.InterpretableV2.Exec(frame)
	}
	known := ev.memory[l.ID()]
	if known == nil {
		known = &verdicts{make([]int64, len(l.tables)), map[any]bool{}, map[any]bool{}}
		ev.memory[l.ID()] = known
	}
	var over Table
	for i, name := range l.tables {
		value, err := ev.vars.State.Value(name)
		if err != nil {
			return types.WrapErr(err)
		}
		table := value.(Table)
		if i == 0 {
			over = table
		}
		for key := range table.ChangedSince(known.versions[i]) {
			delete(known.deciding, key)
			delete(known.failing, key)
			if _, present := over.Get(key); !present {
				continue
			}
			ev.only = key
			if verdict := l.InterpretableV2.Exec(frame); verdict == !l.neutral {
				known.deciding[key] = true
			} else if verdict != l.neutral {
				known.failing[key] = true
			}
		}
		known.versions[i] = table.Version()
	}
	switch {
	case len(known.deciding) > 0:
		return !l.neutral
	case len(known.failing) > 0:
		return l.InterpretableV2.Exec(frame)
	default:
		return l.neutral
	}
}
