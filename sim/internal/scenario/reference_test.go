package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const referenceIntro = `# Scenario keys

<!-- Generated from the loader's tables by: go test ./sim/internal/scenario -run IsCurrent -rewrite -->

This page lists every key of a scenario file. [Scenario files](scenarios.md) and [Measures and checks](checks.md) explain how the keys work together, with examples, and [Values](scenarios.md#values) shows how to write durations, kinds and selectors. An expression is written in [CEL](checks.md#cel).

In a key's name, ~a.b~ is the key ~b~ inside ~a~, ~a[]~ is an item of the list ~a~, and ~NAME~ is a name that you choose.
`

// section is a part of the reference. A struct that has no section is listed under the key that holds it.
type section struct {
	heading, intro string
	shape          *Shape
}

func (s section) link() string {
	title := strings.TrimLeft(s.heading, "# ")
	return fmt.Sprintf("[%s](#%s)", title, strings.ReplaceAll(strings.ToLower(title), " ", "-"))
}

// reference writes docs/scenario-keys.md.
type reference struct {
	strings.Builder
	sections []section
	actors   *Shape
	// undescribed names the keys that have no description.
	undescribed []string
}

// Reference returns the page that lists every key, and the keys that have no description.
func (f *Format) Reference() (page string, undescribed []string) {
	cluster := f.scenario.member("cluster")
	r := reference{actors: cluster.member("actors")}
	r.sections = []section{
		{"## Scenario", "These are the top-level keys.", f.scenario},
		{"## Variant", "A variant is an item of `variants`. See [Variants](scenarios.md#variants).", f.variant},
		{"## Program", "A program is an entry of `programs`. See [Programs](programs.md).", programShape},
		{"## Step", "A step is an item of `timeline`. It has exactly one verb, and the verbs are the keys from `apply` on. See [Timeline](scenarios.md#timeline).", f.step},
	}
	for _, v := range f.Verbs {
		r.addKey(v.Key, "verb")
	}
	r.sections = append(r.sections,
		section{"## Reaction", "A reaction is an item of `reactions`. Like a step, it has exactly one verb. See [Reactions](scenarios.md#reactions).", f.reaction},
		section{"## Measure", "A measure is an entry of `measures`. It has exactly one of these keys, and may also have `better`. See [Measures](checks.md#measures).", f.measure})
	for _, m := range f.Measures {
		r.addKey(m.Key, "measure")
	}
	r.sections = append(r.sections,
		section{"## Cluster", "These are the keys under `cluster`.", cluster},
		section{"### Actors", "Under `cluster.actors`, `NAME: false` turns an actor off, and a map changes its delays. See [the actors](actors.md#the-actors).", r.actors},
		section{"### Pod rule", "A pod rule is an item of `cluster.pods`. See [Pods that answer](answers.md).", podRuleShape},
		section{"### Further cluster", "A further cluster is an entry of `clusters`. See [Further clusters](clusters.md).", f.scenario.member(clustersName).elem},
		section{"## Service", "A service is an entry of `services`. See [Services](scenarios.md#services).", serviceShape},
		section{"## Delay", "A delay is either a fixed duration or a map with these keys. The map describes a log-normal distribution, from which each delay is drawn using the seed.", ADelay.alts[1]})

	r.WriteString(strings.ReplaceAll(referenceIntro, "~", "`"))
	for i, s := range r.sections {
		fmt.Fprintf(&r, "\n%s\n\n%s\n", s.heading, s.intro)
		if s.shape == r.actors {
			r.writeActors()
		} else {
			r.writeKeys(s.shape.keys, r.sections[:i])
		}
	}
	return r.String(), r.undescribed
}

// addKey gives a verb or a type of measure its own section.
func (r *reference) addKey(k Key, noun string) {
	s := section{"### " + k.Name(), fmt.Sprintf("These are the keys of the %s `%s`.", noun, k.Name()), k.shape}
	if k.shape == SomeManifests {
		s.intro, s.shape = "A source of objects has these keys, with exactly one of `file`, `kustomize` and `helm`.", sourceShape
	}
	if r.sectionOf(s.shape) == nil {
		r.sections = append(r.sections, s)
	}
}

func (r *reference) sectionOf(s *Shape) *section {
	if i := slices.IndexFunc(r.sections, func(c section) bool { return c.shape == s }); i >= 0 {
		return &r.sections[i]
	}
	return nil
}

// writeKeys writes a table. If an earlier section has three quarters of the keys, it refers to that section for those.
func (r *reference) writeKeys(keys []Key, earlier []section) {
	var shared []string
	var from section
	for _, s := range earlier {
		var names []string
		for _, k := range keys {
			if slices.Contains(s.shape.keys, k) {
				names = append(names, k.Name())
			}
		}
		if len(names) > len(shared) && 4*len(names) >= 3*len(keys) {
			shared, from = names, s
		}
	}
	r.WriteString("\n| Key | Type | Default | Description |\n|---|---|---|---|\n")
	r.writeRows("", slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { return slices.Contains(shared, k.Name()) }))
	if shared != nil {
		fmt.Fprintf(r, "\nIt also takes these keys of %s: %s.\n", from.link(), quoted(shared, " and "))
	}
}

func (r *reference) writeRows(prefix string, keys []Key) {
	for _, k := range keys {
		about, otherwise := r.describe(prefix, k)
		if k.name != k.Name() {
			otherwise = "required"
		}
		shape := k.shape
		if shape == perPod {
			shape = cmp.Or(answerShape.member(k.Name()), anything)
		}
		fmt.Fprintf(r, "| `%s%s` | %s | %s | %s |\n", prefix, k.Name(), r.typeOf(shape), otherwise, about)
		r.writeNested(prefix+k.Name(), shape)
	}
}

func (r *reference) writeNested(path string, s *Shape) {
	switch {
	case r.sectionOf(s) != nil:
	case s.typ == structType:
		r.writeRows(path+".", s.keys)
	case s.typ == listType:
		r.writeNested(path+"[]", s.elem)
	case s.typ == mapType:
		r.writeNested(path+".NAME", s.elem)
	default:
		for _, alt := range s.alts {
			r.writeNested(path, alt)
		}
	}
}

// describe parts a key's doc into its description and its default.
func (r *reference) describe(prefix string, k Key) (about, otherwise string) {
	about, otherwise, _ = strings.Cut(k.doc, "The default is ")
	if about = strings.TrimSpace(about); about == "" {
		r.undescribed = append(r.undescribed, prefix+k.Name())
	}
	return about, strings.TrimSuffix(otherwise, ".")
}

// writeActors describes each delay once, since most actors have the same ones.
func (r *reference) writeActors() {
	meanings := map[string]string{}
	r.WriteString("\n| Actor | Default delays |\n|---|---|\n")
	for _, actor := range r.actors.keys {
		var delays []string
		for _, k := range actor.shape.alts[1].keys {
			about, otherwise := r.describe(actor.name+".", k)
			meanings[k.name], delays = about, append(delays, k.name+": "+strings.Trim(otherwise, "`"))
		}
		fmt.Fprintf(r, "| `%s` | %s |\n", actor.name, quoted(delays, ", "))
	}
	r.WriteString("\n| Key | Type | Description |\n|---|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(meanings)) {
		fmt.Fprintf(r, "| `%s` | %s | %s |\n", name, r.typeOf(ADelay), meanings[name])
	}
}

func (r *reference) typeOf(s *Shape) string {
	own := r.sectionOf(s)
	switch {
	case own != nil:
		return own.link()
	case s == ADelay:
		return r.typeOf(s.alts[1])
	case s == SomeManifests:
		return "object, " + r.typeOf(sourceShape) + " source, or a list of those"
	case s.typ == mapType && s.enum != nil:
		return "map from " + quoted(s.enum, ", ") + " to " + r.typeOf(s.elem)
	case s.enum != nil:
		return quoted(s.enum, " or ")
	case s.typ == mapType && s.elem.typ != openType:
		return "map of " + r.typeOf(s.elem)
	case s.typ == listType:
		return "list of " + r.typeOf(s.elem)
	case s.typ == eitherType && s.alts[1].elem == s.alts[0]:
		return r.typeOf(s.alts[0]) + ", or a list"
	case s.typ == eitherType:
		var alts []string
		for _, alt := range s.alts {
			alts = append(alts, r.typeOf(alt))
		}
		return strings.Join(alts, " or ")
	}
	return typeNames[s.typ] + rangeOf(s)
}

var typeNames = map[valueType]string{
	openType: "any", textType: "string", literalType: "string", proseType: "string", celType: "expression", boolType: "boolean",
	integerType: "integer", numberType: "number", durationType: "duration", timeType: "timestamp", structType: "map", mapType: "map",
}

func rangeOf(s *Shape) string {
	switch {
	case s.typ != integerType && s.typ != numberType, s.min <= math.MinInt32:
		return ""
	case s.max >= math.MaxInt32:
		return fmt.Sprintf(" from %.0f", s.min)
	}
	return fmt.Sprintf(" from %.0f to %.0f", s.min, s.max)
}

// quoted joins words as code, with last before the last one.
func quoted(words []string, last string) string {
	text := "`" + words[len(words)-1] + "`"
	if len(words) > 1 {
		text = "`" + strings.Join(words[:len(words)-1], "`, `") + "`" + last + text
	}
	return text
}
