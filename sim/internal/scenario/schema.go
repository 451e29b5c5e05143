package scenario

import (
	"encoding/json"
	"math"

	"github.com/ctrlsim/ctrlsim/internal/duration"
)

type object = map[string]any

// schemaWriter turns shapes into JSON Schema, draft 7, which editors know best.
type schemaWriter struct {
	names       map[*Shape]string
	definitions object
	variant     *Shape
}

// Schema returns the JSON Schema of scenario files.
func (f *Format) Schema() []byte {
	w := schemaWriter{
		names: map[*Shape]string{
			AText: "text", ACEL: "cel", ABool: "boolean", ASpan: "duration", ADelay: "delay", AnyMap: "map", AMergePatch: "map", anAPIVerb: "apiVerb",
			f.scenario.member("cluster"): "cluster", f.scenario.member(clustersName).elem: "furtherCluster", f.scenario.member("cluster").member("actors"): "actors",
			programShape: "program", serviceShape: "service", f.step: "step", f.reaction: "reaction",
			f.measure: "measure", f.variant: "variant", findingsShape: "findings",
		},
		variant:     f.variant,
		definitions: object{"expression": object{"type": "string", "pattern": `\$\{`}},
	}
	for _, v := range f.Verbs {
		w.names[v.Key.shape] = v.Key.name
	}
	// What extends another scenario may leave out and remove keys, as a variant may.
	extending := w.plain(f.scenario, true)
	extending["required"] = []string{"apiVersion", "kind", "name"}
	root := object{"if": object{"required": []string{"extends"}}, "then": extending, "else": w.plain(f.scenario, false)}
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "ctrlsim scenario", w.definitions
	root["type"] = "object"
	data, _ := json.MarshalIndent(root, "", "  ") // it holds only maps, lists, text and finite numbers
	return append(data, '\n')
}

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

// value describes a place where s, or a ${...}, may stand. In an overlay, keys may be missing or null.
func (w *schemaWriter) value(s *Shape, overlay bool) object {
	overlay = overlay && s.typ >= structType && s.typ != listType && s != AnyMap && s != AMergePatch || s == w.variant
	name, named := w.names[s]
	if overlay && s != w.variant {
		name += "Overlay"
	}
	if named && w.definitions[name] != nil {
		return ref(name)
	}
	described := w.plain(s, overlay)
	if s.typ != openType && s.typ != literalType && s.typ != proseType && s.typ != eitherType && s != AText && s != ACEL {
		described = object{"anyOf": []any{described, ref("expression")}}
	}
	if !named {
		return described
	}
	w.definitions[name] = described
	return ref(name)
}

func (w *schemaWriter) member(s *Shape, overlay bool) object {
	if overlay {
		return object{"anyOf": []any{w.value(s, true), object{"type": "null"}}}
	}
	return w.value(s, false)
}

func (w *schemaWriter) plain(s *Shape, overlay bool) object {
	switch s.typ {
	case textType, literalType, celType:
		if s.enum != nil {
			return object{"enum": s.enum}
		}
		return object{"type": []string{"string", "number", "boolean"}}
	case proseType:
		return object{"type": []string{"string", "number", "boolean", "null"}}
	case boolType:
		// Editors read YAML 1.2, in which the older spellings are text.
		return object{"anyOf": []any{object{"type": "boolean"}, object{"type": "string", "pattern": "^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$"}}}
	case integerType, numberType:
		number := object{"type": map[valueType]string{integerType: "integer", numberType: "number"}[s.typ]}
		if s.min > math.MinInt32 {
			number["minimum"] = s.min
		}
		if s.max < math.MaxInt32 {
			number["maximum"] = s.max
		}
		return number
	case durationType:
		return object{"anyOf": []any{object{"type": "string", "pattern": `^(0|\+?` + duration.Pattern + ")$"}, object{"enum": []int{0}}}}
	case timeType:
		return object{"type": "string", "pattern": `^\d{4}-\d\d-\d\d`}
	case listType:
		return object{"type": w.orNull(s, "array"), "items": w.value(s.elem, false)}
	case mapType:
		if s.enum == nil {
			return object{"type": w.orNull(s, "object"), "additionalProperties": w.member(s.elem, overlay)}
		}
		keyed := StructOf()
		for _, name := range s.enum {
			keyed.keys = append(keyed.keys, Key{name: name, shape: s.elem})
		}
		return w.plain(keyed, overlay)
	case structType:
		return w.properties(s, overlay)
	case eitherType:
		var alts []any
		for _, alt := range s.alts {
			alts = append(alts, w.value(alt, overlay))
		}
		return object{"anyOf": alts}
	}
	return object{}
}

func (w *schemaWriter) orNull(s *Shape, name string) any {
	if s.takes(&Node{}) {
		return []string{name, "null"}
	}
	return name
}

func (w *schemaWriter) properties(s *Shape, overlay bool) object {
	properties := object{}
	described := object{"type": w.orNull(s, "object"), "properties": properties, "additionalProperties": false}
	var needed []string
	for _, k := range s.keys {
		member := w.member(k.shape, overlay)
		if member["$ref"] != nil && k.doc != "" {
			member = object{"allOf": []any{member}} // draft 7 ignores what stands beside a $ref
		}
		if k.doc != "" {
			member["description"] = k.doc
		}
		properties[k.Name()] = member
		if k.name != k.Name() && (!overlay || s == w.variant) {
			needed = append(needed, k.Name())
		}
	}
	if needed != nil {
		described["required"], described["type"] = needed, "object"
	}
	return described
}
