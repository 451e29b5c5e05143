package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// stage says how far a node has come, and so how much can be asked of it.
type stage int

const (
	// final is a value with everything filled in.
	final stage = iota
	// written may still hold ${...}.
	written
	// overlay is a variant's part: it may also be incomplete, and hold nulls.
	overlay
)

// check finds the first thing in n, the value of the key name, that does not fit s.
func (s *Shape) check(n *Node, name string, at stage) error {
	if n.Kind == yamldoc.Pending || at == overlay && n.Kind == yamldoc.Null ||
		at != final && s.typ != literalType && hasExpression(n) {
		return nil
	}
	s = s.fit(n)
	switch {
	case !s.takes(n) && n.Kind == yamldoc.Null:
		return n.Pos.Errorf("%s has no value: expected %s%s", name, s, commaHint(name))
	case !s.takes(n):
		return n.Pos.Errorf("%s: expected %s, found %s", name, s, n.Describe())
	case s.typ == structType, s.typ == mapType:
		return s.checkEntries(n, name, at)
	case s.typ == listType:
		if at == overlay {
			at = written // a list replaces the base's as a whole
		}
		for _, item := range n.Items {
			if item.Kind == yamldoc.Null {
				return item.Pos.Errorf("%s has an empty entry", name)
			}
			if err := s.elem.check(item, name, at); err != nil {
				return err
			}
		}
		return nil
	}
	if err := s.checkScalar(n); err != nil {
		return n.Pos.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *Shape) checkEntries(n *Node, name string, at stage) error {
	for _, e := range n.Entries {
		member, key := s.member(e.Key.Text), e.Key.Text
		switch {
		case member == nil:
			return e.Key.Pos.Errorf("%s", s.unknown(key))
		case at != final && hasExpression(e.Key):
		case s.enum != nil && !slices.Contains(s.enum, key):
			return e.Key.Pos.Errorf("%s", input.Unknown(s.noun, key, s.enum))
		}
		if err := member.check(e.Value, key, at); err != nil {
			return err
		}
	}
	for _, k := range s.keys {
		if at != overlay && k.name != k.Name() && n.Get(k.Name()) == nil {
			return n.Pos.Errorf("%s needs the key %q", name, k.Name())
		}
	}
	return nil
}

// unknown words a key that s does not have. One that is only a level too high is told so.
func (s *Shape) unknown(name string) string {
	if why := s.refused[name]; why != "" {
		return why
	}
	var homes []string
	for _, k := range s.keys {
		if slices.Contains(k.shape.names(), name) {
			homes = append(homes, k.Name())
		}
	}
	if homes != nil {
		return fmt.Sprintf("unknown key %q here (it belongs under %s)", name, strings.Join(homes, " or "))
	}
	return input.Unknown(cmp.Or(s.noun, "key"), name, s.names()) + commaHint(name)
}

// commaHint explains a key that is the tail of a value, cut off at a comma.
func commaHint(key string) string {
	if strings.ContainsAny(key, " )=") {
		return "; inside {...}, a value with a comma needs quotes, and a colon needs a space after it"
	}
	return ""
}

func (s *Shape) checkScalar(n *Node) error {
	var err error
	switch s.typ {
	case textType:
		if s.enum != nil && !slices.Contains(s.enum, n.Text) {
			return errors.New(input.Unknown(s.noun, n.Text, s.enum))
		}
	case celType:
		if strings.TrimSpace(n.Text) == "" {
			return errors.New("the expression is empty")
		}
	case boolType:
		_, err = parseBool(n)
	case timeType:
		_, err = parseTime(n.Text)
	case durationType:
		_, err = parseSpan(n.Text)
	case integerType, numberType:
		if s.typ == integerType {
			_, err = parseInteger(n)
		}
		v, notNumber := parseNumber(n)
		if err == nil {
			err = notNumber
		}
		if err == nil && v < s.min {
			err = fmt.Errorf("%s is too small: the least is %.0f", n.Text, s.min)
		} else if err == nil && v > s.max {
			err = fmt.Errorf("%s is above the limit of %.0f", n.Text, s.max)
		}
	}
	return err
}
