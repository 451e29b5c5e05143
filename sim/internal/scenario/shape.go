package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Node is a value in the file.
type Node = yamldoc.Node

// valueType is what a place in the file holds.
type valueType int

const (
	openType valueType = iota
	textType
	// literalType is text in which ${...} means nothing.
	literalType
	// proseType is a literal that may be left empty.
	proseType
	celType
	boolType
	integerType
	numberType
	durationType
	timeType
	structType
	mapType
	listType
	// eitherType is one of several shapes: at most one scalar, one map and one list.
	eitherType
)

// Shape describes a place in the file. The loader checks files by these tables
// and the JSON Schema is made from them.
type Shape struct {
	typ  valueType
	keys []Key
	// elem describes the values of a map or a list.
	elem *Shape
	alts []*Shape
	// enum lists the values of text, or the keys of a map; noun says what they are.
	enum []string
	noun string
	// refused has keys that a struct lacks for a reason, with that reason.
	refused map[string]string
	// min and max bound a number.
	min, max float64
}

// Key is one member of a struct.
type Key struct {
	name  string
	shape *Shape
	doc   string
}

// NewKey returns a key, which must be given if its name ends in "!". Editors and
// docs/scenario-keys.md show doc. If the key has a default, doc ends with "The default is X."
func NewKey(name string, shape *Shape, doc string) Key { return Key{name, shape, doc} }

// required ends the name of a key that must be given.
const required = "!"

// The shapes of plain values. ASpan is a duration that is not negative.
var (
	anything = &Shape{}
	AText    = &Shape{typ: textType}
	aLiteral = &Shape{typ: literalType}
	aProse   = &Shape{typ: proseType}
	ACEL     = &Shape{typ: celType}
	ABool    = &Shape{typ: boolType}
	ASpan    = &Shape{typ: durationType}
	aTime    = &Shape{typ: timeType}
	AnyMap   = MapOf(anything)
)

// StructOf is a map with the given keys and no others.
func StructOf(keys ...Key) *Shape { return &Shape{typ: structType, keys: keys} }

// With is a struct with more keys.
func (s *Shape) With(keys ...Key) *Shape { return StructOf(slices.Concat(s.keys, keys)...) }

// MapOf is a map with any keys.
func MapOf(elem *Shape) *Shape { return &Shape{typ: mapType, elem: elem} }

// OneOrMore is a value, or a list of them.
func OneOrMore(s *Shape) *Shape { return either(s, listOf(s)) }

// IntegerIn is a whole number from lo to hi.
func IntegerIn(lo, hi float64) *Shape { return &Shape{typ: integerType, min: lo, max: hi} }

// NumberIn is a number from lo to hi.
func NumberIn(lo, hi float64) *Shape { return &Shape{typ: numberType, min: lo, max: hi} }

// OneOf is one of some words, which errors call a noun.
func OneOf(noun string, values ...string) *Shape {
	return &Shape{typ: textType, noun: noun, enum: values}
}

func listOf(elem *Shape) *Shape    { return &Shape{typ: listType, elem: elem} }
func either(alts ...*Shape) *Shape { return &Shape{typ: eitherType, alts: alts} }

// Name returns the key as a file spells it.
func (k Key) Name() string { return strings.TrimSuffix(k.name, required) }

func (s *Shape) names() []string {
	names := make([]string, len(s.keys))
	for i, k := range s.keys {
		names[i] = k.Name()
	}
	return names
}

// fit chooses among alternatives by the kind of n. It is s itself if none fits.
func (s *Shape) fit(n *Node) *Shape {
	for _, alt := range s.alts {
		if alt.takes(n) {
			return alt
		}
	}
	return s
}

func (s *Shape) takes(n *Node) bool {
	switch s.typ {
	case openType:
		return true
	case structType, mapType:
		return n.Kind == yamldoc.Map || n.Kind == yamldoc.Null
	case listType:
		return n.Kind == yamldoc.List || n.Kind == yamldoc.Null && s.elem.typ != textType && s.elem.typ != integerType
	case eitherType:
		return false
	case proseType:
		return n.Scalar() || n.Kind == yamldoc.Null
	}
	return n.Scalar()
}

// member gives the shape under a key or in a list, or nil for an unknown key.
func (s *Shape) member(name string) *Shape {
	switch s.typ {
	case mapType, listType:
		return s.elem
	case structType:
		if i := slices.IndexFunc(s.keys, func(k Key) bool { return k.Name() == name }); i >= 0 {
			return s.keys[i].shape
		}
		return nil
	}
	return anything
}

func (s *Shape) String() string {
	if s.typ == eitherType {
		words := make([]string, len(s.alts))
		for i, alt := range s.alts {
			words[i] = alt.String()
		}
		return strings.Join(words, " or ")
	}
	return map[valueType]string{
		textType: "text", literalType: "text", proseType: "text", celType: "a CEL expression", boolType: "true or false",
		integerType: "a whole number", numberType: "a number", durationType: "a duration",
		timeType: "a time", structType: "a map", mapType: "a map", listType: "a list",
	}[s.typ]
}
