package scenario

import (
	"math"

	"github.com/ctrlsim/ctrlsim/internal/duration"
)

// schemaWriter turns shapes into JSON Schema, draft 7, which editors know best.
type schemaWriter struct {
	names       map[*shape]string
	definitions object
}

func jsonSchema() object {
	w := schemaWriter{
		names: map[*shape]string{
			aText: "text", aCEL: "cel", aBool: "boolean", aSpan: "duration", aDelay: "delay", anyMap: "map", anAPIVerb: "apiVerb",
			clusterShape: "cluster", serviceShape: "service", stepShape: "step", reactionShape: "reaction",
			measureShape: "measure", variantShape: "variant", findingsShape: "findings",
		},
		definitions: object{"expression": object{"type": "string", "pattern": `\$\{`}},
	}
	for _, v := range verbs {
		w.names[v.shape] = v.name
	}
	root := w.plain(scenarioShape, false)
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "ctrlsim scenario", w.definitions
	root["type"] = "object"
	return root
}

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

// value describes a place where s, or a ${...}, may stand. In an overlay, keys may be missing or null.
func (w *schemaWriter) value(s *shape, overlay bool) object {
	overlay = overlay && s.form >= formStruct && s.form != formList && s != anyMap || s == variantShape
	name, named := w.names[s]
	if overlay && s != variantShape {
		name += "Overlay"
	}
	if named && w.definitions[name] != nil {
		return ref(name)
	}
	described := w.plain(s, overlay)
	if s.form != formOpen && s.form != formLiteral && s.form != formProse && s.form != formEither && s != aText && s != aCEL {
		described = object{"anyOf": []any{described, ref("expression")}}
	}
	if !named {
		return described
	}
	w.definitions[name] = described
	return ref(name)
}

func (w *schemaWriter) member(s *shape, overlay bool) object {
	if overlay {
		return object{"anyOf": []any{w.value(s, true), object{"type": "null"}}}
	}
	return w.value(s, false)
}

func (w *schemaWriter) plain(s *shape, overlay bool) object {
	switch s.form {
	case formText, formLiteral, formCEL:
		if s.enum != nil {
			return object{"enum": s.enum}
		}
		return object{"type": []string{"string", "number", "boolean"}}
	case formProse:
		return object{"type": []string{"string", "number", "boolean", "null"}}
	case formBool:
		// Editors read YAML 1.2, in which the older spellings are text.
		return object{"anyOf": []any{object{"type": "boolean"}, object{"type": "string", "pattern": "^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$"}}}
	case formInteger, formNumber:
		number := object{"type": map[form]string{formInteger: "integer", formNumber: "number"}[s.form]}
		if s.min > math.MinInt32 {
			number["minimum"] = s.min
		}
		if s.max < math.MaxInt32 {
			number["maximum"] = s.max
		}
		return number
	case formDuration:
		return object{"anyOf": []any{object{"type": "string", "pattern": `^(0|\+?` + duration.Pattern + ")$"}, object{"enum": []int{0}}}}
	case formTime:
		return object{"type": "string", "pattern": `^\d{4}-\d\d-\d\d`}
	case formList:
		return object{"type": w.orNull(s, "array"), "items": w.value(s.elem, false)}
	case formMap:
		if s.enum == nil {
			return object{"type": w.orNull(s, "object"), "additionalProperties": w.member(s.elem, overlay)}
		}
		keyed := structOf()
		for _, name := range s.enum {
			keyed.keys = append(keyed.keys, key{name: name, shape: s.elem})
		}
		return w.plain(keyed, overlay)
	case formStruct:
		return w.properties(s, overlay)
	case formEither:
		var alts []any
		for _, alt := range s.alts {
			alts = append(alts, w.value(alt, overlay))
		}
		return object{"anyOf": alts}
	}
	return object{}
}

func (w *schemaWriter) orNull(s *shape, name string) any {
	if s.takes(&node{}) {
		return []string{name, "null"}
	}
	return name
}

func (w *schemaWriter) properties(s *shape, overlay bool) object {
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
		properties[k.bare()] = member
		if k.name != k.bare() && (!overlay || s == variantShape) {
			needed = append(needed, k.bare())
		}
	}
	if needed != nil {
		described["required"], described["type"] = needed, "object"
	}
	return described
}
