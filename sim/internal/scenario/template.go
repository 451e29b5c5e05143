package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// template is a part of the file with its ${...} compiled. What depends on
// params alone is already filled in.
type template struct {
	// fixed is the value if nothing in it waits for `i` or `self`.
	fixed *Node
	// from is the node as written; parts are a scalar's, and children a list's
	// items or a map's keys and values in turn.
	from     *Node
	parts    []part
	children []*template
}

// part is a piece of a scalar: a value, or a program that gives one.
type part struct {
	value   *Node
	program *expr.Program
}

// compiler makes the templates of one scope.
type compiler struct {
	params *params
	scope  expr.Scope
	// parts keeps each scalar's parts, since aliases may bring one back many times.
	parts map[*Node][]part
}

func (p *params) compiler(scope expr.Scope) *compiler {
	scope.Params = p.values
	return &compiler{params: p, scope: scope, parts: map[*Node][]part{}}
}

// expand fills in a part of the file that may use only params.
func (p *params) expand(n *Node, s *Shape) (*Node, error) {
	t, err := p.compiler(expr.Scope{}).compile(n, s)
	if err != nil {
		return nil, err
	}
	return t.fixed, nil
}

func (c *compiler) compile(n *Node, s *Shape) (*template, error) {
	if s == nil {
		s = anything
	}
	s = s.fit(n)
	t := &template{from: n}
	var err error
	switch {
	case n.Scalar() && (s.typ == literalType || s.typ == proseType || !strings.Contains(n.Text, "${")), n.Kind == yamldoc.Null, s == perPod:
		t.fixed = n
		return t, nil
	case n.Scalar() && s.typ == celType:
		t.fixed, err = c.inline(n)
		return t, err
	case n.Scalar():
		err = c.compileText(t)
	default:
		err = c.compileChildren(t, s)
	}
	if err == nil && !slices.ContainsFunc(t.parts, func(p part) bool { return p.program != nil }) &&
		!slices.ContainsFunc(t.children, func(child *template) bool { return child.fixed == nil }) {
		t.fixed, err = t.fill(nil)
		t.parts, t.children = nil, nil
	}
	return t, err
}

func (c *compiler) compileChildren(t *template, s *Shape) error {
	add := func(n *Node, s *Shape) error {
		child, err := c.compile(n, s)
		t.children = append(t.children, child)
		return err
	}
	for _, item := range t.from.Items {
		if err := add(item, s.member("")); err != nil {
			return err
		}
	}
	for _, e := range t.from.Entries {
		if err := add(e.Key, AText); err != nil {
			return err
		}
		if err := add(e.Value, s.member(e.Key.Text)); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) compileText(t *template) error {
	if t.parts = c.parts[t.from]; t.parts != nil {
		for _, p := range t.parts {
			if err := c.params.spend(p.value, t.from); err != nil {
				return err
			}
		}
		return nil
	}
	pieces, err := split(t.from.Text)
	if err != nil {
		return t.from.Pos.Errorf("%w", err)
	}
	for _, piece := range pieces {
		p := part{value: &Node{Pos: t.from.Pos, Kind: yamldoc.Text, Text: piece.text}}
		if piece.isCEL {
			if p, err = c.expression(t.from, piece.text); err != nil {
				return err
			}
		}
		t.parts = append(t.parts, p)
	}
	c.parts[t.from] = t.parts
	return nil
}

// expression compiles the inside of one ${...} in the scalar n.
func (c *compiler) expression(n *Node, source string) (part, error) {
	// A param on its own keeps its spelling: 500m of CPU must not become 8h20m0s.
	value := c.params.written[source]
	if value == nil {
		source, err := spellAccess(source, c.params.access)
		if err != nil {
			return part{}, n.Pos.Errorf("%w", err)
		}
		program, err := expr.Compile(n.Pos, source, c.scope)
		if err != nil || !program.Constant() {
			return part{program: program}, err
		}
		if value, err = evaluate(program, expr.Vars{}, n); err != nil {
			return part{}, err
		}
	}
	if err := c.params.spend(value, n); err != nil {
		return part{}, err
	}
	if !c.params.measuring || value.Kind == yamldoc.Null {
		value = placed(value, n)
	}
	return part{value: value}, nil
}

// fill gives the value for vars. With nil, what needs them is pending.
func (t *template) fill(vars *expr.Vars) (*Node, error) { return t.fillCounting(vars, new(int)) }

// fillCounting adds the values that expressions give to computed.
func (t *template) fillCounting(vars *expr.Vars, computed *int) (*Node, error) {
	if t.fixed != nil {
		return t.fixed, nil
	}
	if t.from.Scalar() {
		return t.fillText(vars, computed)
	}
	values := make([]*Node, len(t.children))
	for i, child := range t.children {
		var err error
		if values[i], err = child.fillCounting(vars, computed); err != nil {
			return nil, err
		}
	}
	n := &Node{Pos: t.from.Pos, Kind: t.from.Kind}
	if n.Kind == yamldoc.List {
		n.Items = values
		return n, nil
	}
	n.Entries = make([]yamldoc.Entry, len(values)/2)
	computedKeys := false
	for i := range n.Entries {
		n.Entries[i] = yamldoc.Entry{Key: values[2*i], Value: values[2*i+1]}
		computedKeys = computedKeys || values[2*i] != t.from.Entries[i].Key
	}
	if computedKeys {
		return n, checkKeys(n)
	}
	return n, nil
}

func checkKeys(n *Node) error {
	seen := map[string]bool{}
	for _, e := range n.Entries {
		switch {
		case !Known(e.Key):
			continue
		case !e.Key.Scalar():
			return e.Key.Pos.Errorf("a key must be text, not %s", e.Key.Describe())
		case seen[e.Key.Text]:
			return e.Key.Pos.Errorf("duplicate key %q", e.Key.Text)
		}
		seen[e.Key.Text] = true
	}
	return nil
}

func (t *template) fillText(vars *expr.Vars, computed *int) (*Node, error) {
	var joined strings.Builder
	for _, p := range t.parts {
		value := p.value
		if p.program != nil {
			if vars == nil {
				return &Node{Pos: t.from.Pos, Kind: yamldoc.Pending}, nil
			}
			var err error
			if value, err = evaluate(p.program, *vars, t.from); err != nil {
				return nil, err
			}
			if *computed += weight(value); *computed > maxComputed {
				return nil, tooMuchComputed(t.from)
			}
		}
		if len(t.parts) == 1 {
			return value, nil
		}
		if !value.Scalar() {
			return nil, notText(t.from, value)
		}
		joined.WriteString(value.Text)
	}
	return &Node{Pos: t.from.Pos, Kind: yamldoc.Text, Text: joined.String(), Computed: true}, nil
}

func notText(n, value *Node) error {
	return n.Pos.Errorf("a ${...} within text must give text, a number or a duration, not %s", value.Describe())
}
