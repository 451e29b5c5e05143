package measure

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Chooser tells which objects of a kind a measure or a reaction is about.
type Chooser struct {
	objects scenario.Objects
	scope   expr.Scope
	where   *expr.Program
	by      *expr.Program
	// version is what the expressions were checked against, or empty if there are none.
	version string
	pos     input.Pos
}

// The shapes of measures that follow objects.
var (
	overObjects = scenario.SomeObjectsWhere.With(scenario.OptionalNames)
	overKeys    = overObjects.With(scenario.NewKey("by", scenario.ACEL, "Groups the objects by this expression over `self`, which makes the measure a map."))
)

func readObjects(r *scenario.Reader, m *scenario.Measure) { m.Objects = r.Followed(m.Value) }

// NewChooser compiles the `where` of a reaction.
func NewChooser(reaction *scenario.Reaction, params map[string]any) (*Chooser, error) {
	return newChooser(scenario.Measure{Pos: reaction.Pos, Objects: reaction.When}, expr.Scope{Params: params}, true)
}

// newChooser compiles `where` and `by`, in a scope to which it adds self. Reads
// says that other expressions read the objects too.
func newChooser(m scenario.Measure, scope expr.Scope, reads bool) (*Chooser, error) {
	scope.Self = m.Objects.Kind.Fields()
	c := &Chooser{objects: m.Objects, pos: m.Pos, scope: scope}
	where, by := m.Objects.Where, scenario.Source(m.Value.Get("by"))
	if reads || where.Source+by.Source != "" {
		c.version = m.Objects.Kind.GroupVersion().String()
	}
	var err error
	if where.Source != "" {
		if c.where, err = expr.CompileCondition(where.Pos, where.Source, c.scope); err != nil {
			return nil, err
		}
	}
	if by.Source != "" {
		if c.by, err = expr.Compile(by.Pos, by.Source, c.scope); err != nil {
			return nil, err
		}
		if t := c.by.Type(); !isKey(t) && t != expr.Unknown && t != expr.Scalar {
			return nil, c.by.Errorf("%w", notAKey(t))
		}
	}
	return c, nil
}

// chooserWith also compiles a further key of the measure, whose expression reads the chosen objects.
func (s *Set) chooserWith(spec scenario.Measure, key string, compile func(input.Pos, string, expr.Scope) (*expr.Program, error)) (*Chooser, *expr.Program, error) {
	c, err := newChooser(spec, expr.Scope{Params: s.params}, true)
	if err != nil {
		return nil, nil, err
	}
	source := scenario.Source(spec.Value.Get(key))
	program, err := compile(source.Pos, source.Source, c.scope)
	return c, program, err
}

func isKey(t expr.Type) bool { return t == expr.String || t == expr.Int || t == expr.Bool }

func notAKey(t expr.Type) error {
	return fmt.Errorf("`by` must give a string, an integer, or true or false, and not %s", t)
}

// Matches reports whether the object of that reference, which is vars.Self, is
// chosen. The kind is the caller's to check. A nil object is never chosen.
func (c *Chooser) Matches(ref trace.Ref, vars expr.Vars) (bool, error) {
	o := &c.objects
	if vars.Self == nil || o.Cluster != ref.Cluster || o.Namespace != "" && o.Namespace != ref.Namespace || o.Name != "" && o.Name != ref.Name {
		return false, nil
	}
	if !o.Selector.Empty() && !o.Selector.Matches(labelsOf(vars.Self)) {
		return false, nil
	}
	for _, object := range [...]map[string]any{vars.Self, vars.Old} {
		if stored, _ := object["apiVersion"].(string); c.version != "" && stored != "" && stored != c.version {
			return false, fmt.Errorf("not modelled: %s reads %s as %s, but it is stored as %s", c.pos, ref, c.version, stored)
		}
	}
	if c.where == nil {
		return true, nil
	}
	return c.where.Bool(vars)
}

// one returns a share of 1 under the object's key, or nothing if it is not chosen.
func (c *Chooser) one(ref trace.Ref, vars expr.Vars) (share, error) {
	if chosen, err := c.Matches(ref, vars); !chosen {
		return share{}, err
	}
	s := once
	if c.by == nil {
		return s, nil
	}
	var err error
	if s.key, err = c.by.Value(vars); err == nil && !isKey(expr.TypeOf(s.key)) {
		err = c.by.Failure(vars, notAKey(expr.TypeOf(s.key)))
	}
	return s, err
}

// follow has each change of the chooser's kind in its cluster observed.
func (s *Set) follow(c *Chooser, observe observer) {
	kind := collection{c.objects.Cluster, c.objects.Kind.GroupKind()}
	s.byKind[kind] = append(s.byKind[kind], observe)
}

func nameOf(e *trace.Event) types.NamespacedName {
	return types.NamespacedName{Namespace: e.Object.Namespace, Name: e.Object.Name}
}

// storedLabels shows an object's labels to a selector without copying them.
type storedLabels map[string]any

func labelsOf(object map[string]any) storedLabels {
	metadata, _ := object["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	return labels
}

func (l storedLabels) Lookup(key string) (string, bool) {
	value, ok := l[key].(string)
	return value, ok
}

func (l storedLabels) Has(key string) bool {
	_, ok := l[key]
	return ok
}

func (l storedLabels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}
