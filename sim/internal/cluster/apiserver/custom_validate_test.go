package apiserver

import (
	"reflect"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

var leafSchemas = []string{
	"{type: string}", "{type: string, description: d, default: a}", "{type: string, enum: [a]}", "{type: string, pattern: '^a'}",
	"{type: string, minLength: 1, maxLength: 2}", "{type: string, format: date-time}", "{type: string, format: int64}", "{type: string, nullable: true}",
	"{type: integer}", "{type: integer, format: int64}", "{type: integer, format: int32}", "{type: integer, minimum: 1, multipleOf: 2}",
	"{type: number}", "{type: boolean}", "{x-kubernetes-int-or-string: true}", "{x-kubernetes-preserve-unknown-fields: true}",
}

func drawSchema(t *rapid.T, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom(leafSchemas).Draw(t, "leaf")
	}
	child := func() string { return drawSchema(t, rapid.IntRange(0, depth-1).Draw(t, "depth")) }
	extra := func(choices ...string) string {
		return rapid.SampledFrom(append([]string{""}, choices...)).Draw(t, "extra")
	}
	switch rapid.IntRange(0, 2).Draw(t, "sort") {
	case 0:
		return "{type: array, items: " + child() + extra(", minItems: 1", ", maxItems: 1", ", nullable: true") + "}"
	case 1:
		return "{type: object, additionalProperties: " + child() + extra(", maxProperties: 1", ", required: [a]") + "}"
	default:
		return "{type: object, properties: {a: " + child() + ", b: " + child() + "}" + extra(", required: [a]", ", minProperties: 2", ", additionalProperties: false",
			", oneOf: [{required: [a]}, {required: [b]}]", ", not: {required: [b]}", ", x-kubernetes-preserve-unknown-fields: true",
			", x-kubernetes-map-type: atomic", ", nullable: true") + "}"
	}
}

func parseSchema(text string) (*apiextensions.JSONSchemaProps, *structuralschema.Structural) {
	var given apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	utilruntime.Must(yaml.UnmarshalStrict([]byte(text), &given))
	utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&given, &props, nil))
	structural, err := structuralschema.NewStructural(&props)
	utilruntime.Must(err)
	return &props, structural
}

// drawValue mostly follows the schema.
func drawValue(t *rapid.T, s *apiextensions.JSONSchemaProps) any {
	switch stray := s == nil || rapid.IntRange(0, 9).Draw(t, "stray") == 9; {
	case stray:
		return runtime.DeepCopyJSONValue(rapid.SampledFrom([]any{nil, "a", int64(2), 2.0, 0.5, true, []any{nil}, Object{"c": nil}}).Draw(t, "any"))
	case s.Type == "array":
		items := make([]any, rapid.IntRange(0, 2).Draw(t, "items"))
		for i := range items {
			items[i] = drawValue(t, s.Items.Schema)
		}
		return items
	case s.Type == "object":
		fields := Object{}
		for _, name := range rapid.SampledFrom([][]string{{"a", "b"}, {"a"}, {"b"}, {}, {"a", "c"}}).Draw(t, "names") {
			var child *apiextensions.JSONSchemaProps
			if property, ok := s.Properties[name]; ok {
				child = &property
			} else if s.AdditionalProperties != nil {
				child = s.AdditionalProperties.Schema
			}
			fields[name] = drawValue(t, child)
		}
		return fields
	case s.Type == "string":
		return rapid.SampledFrom([]string{"a", "", "bcd", "2026-01-01T00:00:00Z"}).Draw(t, "text")
	case s.Type == "boolean":
		return true
	default:
		return rapid.SampledFrom([]int64{2, 0, 3, 1 << 40}).Draw(t, "number")
	}
}

func TestKeptValidatorsJudgeAsNewOnesDo(t *testing.T) {
	verdicts := map[[2]bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			props, structural := parseSchema(drawSchema(t, 2))
			validator, err := newSchemaValidator(props)
			utilruntime.Must(err)
			for range 10 {
				value := drawValue(t, props)
				accepted, declared := validator.root.accepts(value), validator.root.declares(value)
				if result := validator.full.Validate(value); accepted != result.IsValid() {
					t.Fatalf("%s: accepted is %t, and the library says %v", toJSON(value), accepted, result.Errors)
				}
				pruned := runtime.DeepCopyJSONValue(value)
				pruning.Prune(pruned, structural, false)
				if defaulting.PruneNonNullableNullsWithoutDefaults(pruned, structural); declared && !reflect.DeepEqual(pruned, value) {
					t.Fatalf("%s is declared, and is pruned to %s", toJSON(value), toJSON(pruned))
				}
				verdicts[[2]bool{accepted, declared}]++
			}
		}
	})
	if len(verdicts) != 4 {
		t.Errorf("only these verdicts were seen: %v", verdicts)
	}
}
