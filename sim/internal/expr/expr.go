// Package expr owns the CEL of scenario files: which names and functions there
// are, what is refused before a run, and how an expression is evaluated.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Scope says which names an expression may use.
type Scope struct {
	// Params holds string, bool, int64, float64, time.Duration, and lists and maps of them.
	Params map[string]any
	// Index binds i.
	Index bool
	// Self and Old describe the objects of those names. Nil leaves the name unbound.
	Self, Old *catalog.Field
	// Measures, if not nil, binds each measure and now.
	Measures map[string]Measure
	// Final is for an expression that is judged once, at the end. It binds
	// convergence, recovery and the history functions.
	Final bool
	// Within, if not nil, binds within. It is told of each call, which the State must then answer.
	Within func(Within) error
}

// Measure describes a measure to the compiler.
type Measure struct {
	// Type is that of the measure's value, or of each value if it is Keyed.
	Type  Type
	Keyed bool
	// Grows says that the value can change with time alone.
	Grows bool
}

// The names that the language itself binds.
const (
	Now         = "now"
	Convergence = "convergence"
	Recovery    = "recovery"
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	pos     input.Pos
	source  string
	scope   Scope
	program cel.Program
	result  Type
	// names holds the variables in use, with the type of each.
	names   map[string]*cel.Type
	history []HistoryUse
	withins []Within
}

// Compile checks an expression against its scope. Every error is bad input at pos.
func Compile(pos input.Pos, source string, scope Scope) (*Program, error) {
	p := &Program{pos: pos, source: strings.TrimSpace(source), scope: scope, names: map[string]*cel.Type{}}
	if err := p.compile(); err != nil {
		return nil, p.Errorf("%w", err)
	}
	for _, w := range p.withins {
		if err := scope.Within(w); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// CompileCondition is Compile for an expression that must give true or false.
func CompileCondition(pos input.Pos, source string, scope Scope) (*Program, error) {
	p, err := Compile(pos, source, scope)
	if err == nil && p.result != Bool && p.result != Unknown {
		return nil, p.Errorf("expected true or false, but this gives %s", p.result)
	}
	return p, err
}

func (p *Program) compile() error {
	base, err := baseEnv()
	if err != nil {
		return err
	}
	tree, issues := base.Parse(p.source)
	if issues.Err() != nil {
		return firstIssue(issues)
	}
	r := newResolver(p, base, tree.NativeRep())
	if _, err := r.resolve(tree.NativeRep().Expr(), nil); err != nil {
		return err
	}
	checked, err := typeCheck(base, tree, p.names)
	if err != nil && r.loosenBranches() {
		checked, err = typeCheck(base, tree, p.names)
	}
	if err != nil {
		return err
	}
	typed := typing{checked, r.fields}
	if err := typed.check(); err != nil {
		return err
	}
	if !p.scope.Final {
		if err := p.checkTimeFlow(checked.Expr()); err != nil {
			return err
		}
	}
	p.result = typed.of(checked.Expr())
	p.program, err = base.PlanProgram(checked,
		cel.CustomDecoratorV2(overrideCalls), cel.CustomDecoratorV2(rememberKeys(r.perKey)))
	return err
}

func firstIssue(issues *cel.Issues) error {
	issue := issues.Errors()[0]
	message := issue.Message
	if strings.HasPrefix(message, "Syntax error") && issue.Location.Line() == 1 {
		message = fmt.Sprintf("%s at column %d", message, issue.Location.Column()+1)
	}
	return errors.New(message)
}

// Errorf returns bad input that has the expression's place and quotes it.
func (p *Program) Errorf(format string, args ...any) error {
	return p.pos.Errorf("in `%s`: %w", input.Excerpt(p.Source()), fmt.Errorf(format, args...))
}

// Source returns the expression on one line.
func (p *Program) Source() string {
	lines := strings.Split(p.source, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, " ")
}

// Type returns what the expression gives, as far as that is known before it runs.
func (p *Program) Type() Type { return p.result }

// Constant reports whether the expression uses nothing but params.
func (p *Program) Constant() bool {
	for name := range p.names {
		if p.scope.class(name) != classParam {
			return false
		}
	}
	return len(p.history) == 0
}

// Names returns the variables that the expression reads, sorted.
func (p *Program) Names() []string { return slices.Sorted(maps.Keys(p.names)) }

// Param returns the value of a name, if it is a param in this expression.
func (p *Program) Param(name string) (any, bool) {
	return p.scope.Params[name], p.scope.class(name) == classParam
}

// History returns the expression's calls of history functions.
func (p *Program) History() []HistoryUse { return p.history }

// class says where a name's value comes from.
type class int

const (
	classUnbound class = iota
	classIndex
	classSelf
	classOld
	classNow
	classOutcome
	classWithin
	classMeasure
	classParam
)

func (s *Scope) class(name string) class {
	switch {
	case name == "i" && s.Index:
		return classIndex
	case name == "self" && s.Self != nil:
		return classSelf
	case name == "old" && s.Old != nil:
		return classOld
	case name == Now && s.Measures != nil:
		return classNow
	case (name == Convergence || name == Recovery) && s.Final:
		return classOutcome
	case isWithinName(name):
		return classWithin
	}
	if _, ok := s.Measures[name]; ok {
		return classMeasure
	}
	if _, ok := s.Params[name]; ok {
		return classParam
	}
	return classUnbound
}

func (s *Scope) celType(name string) *cel.Type {
	switch s.class(name) {
	case classIndex:
		return types.IntType
	case classNow, classOutcome:
		return types.DurationType
	case classWithin:
		return types.BoolType
	case classMeasure:
		if s.Measures[name].Keyed {
			return types.NewMapType(types.DynType, types.DynType)
		}
		return s.Measures[name].Type.cel()
	case classParam:
		return TypeOf(s.Params[name]).cel()
	default:
		return types.DynType
	}
}

// unbound words a name that the scope lacks.
func (s *Scope) unbound(name string) error {
	switch name {
	case "i":
		return errors.New("i is bound only in a step with `repeat`")
	case "self":
		return errors.New("self is bound only where there is an object: in a measure, a `where` or a reaction")
	case "old":
		return errors.New("old is bound only in a `changed` measure")
	case Now:
		return errors.New("now is bound only in checks and in a step's `when`")
	case Convergence, Recovery:
		return fmt.Errorf("%s is bound only under `expect`", name)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(s.Params)), maps.Keys(s.Measures))
	what := "param or measure"
	if s.Measures == nil {
		what = "param"
	}
	for _, own := range []string{"i", "self", "old", Now, Convergence, Recovery} {
		if s.class(own) != classUnbound {
			known = append(known, own)
		}
	}
	return errors.New(input.Unknown(what, name, known))
}
