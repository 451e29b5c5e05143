package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

type node = yamldoc.Node

// form is what a place in the file holds.
type form int

const (
	formOpen form = iota
	formText
	// formLiteral is text in which ${...} means nothing.
	formLiteral
	// formProse is a literal that may be left empty.
	formProse
	formCEL
	formBool
	formInteger
	formNumber
	formDuration
	formTime
	formStruct
	formMap
	formList
	// formEither is one of several shapes: at most one scalar, one map and one list.
	formEither
)

// shape describes a place in the file. The loader checks files by these tables
// and the JSON Schema is made from them.
type shape struct {
	form form
	keys []key
	// elem describes the values of a map or a list.
	elem *shape
	alts []*shape
	// enum lists the values of text, or the keys of a map; noun says what they are.
	enum []string
	noun string
	// min and max bound a number.
	min, max float64
}

// key is one member of a struct.
type key struct {
	name  string
	shape *shape
	doc   string
}

// required ends the name of a key that must be given.
const required = "!"

var (
	anything = &shape{}
	aText    = &shape{form: formText}
	aLiteral = &shape{form: formLiteral}
	aProse   = &shape{form: formProse}
	aCEL     = &shape{form: formCEL}
	aBool    = &shape{form: formBool}
	aSpan    = &shape{form: formDuration}
	aTime    = &shape{form: formTime}
	anyMap   = mapOf(anything)
)

func structOf(keys ...key) *shape  { return &shape{form: formStruct, keys: keys} }
func mapOf(elem *shape) *shape     { return &shape{form: formMap, elem: elem} }
func listOf(elem *shape) *shape    { return &shape{form: formList, elem: elem} }
func either(alts ...*shape) *shape { return &shape{form: formEither, alts: alts} }
func oneOrMore(s *shape) *shape    { return either(s, listOf(s)) }
func between(f form, lo, hi float64) *shape {
	return &shape{form: f, min: lo, max: hi}
}

func oneOf(noun string, values ...string) *shape {
	return &shape{form: formText, noun: noun, enum: values}
}

func (k key) bare() string { return strings.TrimSuffix(k.name, required) }

func (s *shape) names() []string {
	names := make([]string, len(s.keys))
	for i, k := range s.keys {
		names[i] = k.bare()
	}
	return names
}

// fit chooses among alternatives by the kind of n. It is s itself if none fits.
func (s *shape) fit(n *node) *shape {
	for _, alt := range s.alts {
		if alt.takes(n) {
			return alt
		}
	}
	return s
}

func (s *shape) takes(n *node) bool {
	switch s.form {
	case formOpen:
		return true
	case formStruct, formMap:
		return n.Kind == yamldoc.Map || n.Kind == yamldoc.Null
	case formList:
		return n.Kind == yamldoc.List || n.Kind == yamldoc.Null && s.elem.form != formText && s.elem.form != formInteger
	case formEither:
		return false
	case formProse:
		return n.Scalar() || n.Kind == yamldoc.Null
	}
	return n.Scalar()
}

// member gives the shape under a key or in a list, or nil for an unknown key.
func (s *shape) member(name string) *shape {
	switch s.form {
	case formMap, formList:
		return s.elem
	case formStruct:
		if i := slices.IndexFunc(s.keys, func(k key) bool { return k.bare() == name }); i >= 0 {
			return s.keys[i].shape
		}
		return nil
	}
	return anything
}

func (s *shape) String() string {
	if s.form == formEither {
		words := make([]string, len(s.alts))
		for i, alt := range s.alts {
			words[i] = alt.String()
		}
		return strings.Join(words, " or ")
	}
	return map[form]string{
		formText: "text", formLiteral: "text", formProse: "text", formCEL: "a CEL expression", formBool: "true or false",
		formInteger: "a whole number", formNumber: "a number", formDuration: "a duration",
		formTime: "a time", formStruct: "a map", formMap: "a map", formList: "a list",
	}[s.form]
}
