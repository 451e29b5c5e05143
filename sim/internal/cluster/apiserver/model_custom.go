package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// customModel works on custom resources by their CRD's schema.
type customModel struct {
	*kindVersion
	version *apiextensionsv1.CustomResourceDefinitionVersion

	// The rest is set by the resource type's compile.
	structural                 *structuralschema.Structural
	validator, statusValidator schemaValidator
	celValidator               *cel.Validator
	// These spare a write the walks that would find nothing in this schema.
	hasDefaults, hasEmbedded bool
	keyedLists               *keyedLists
}

func (m *customModel) empty() object {
	obj := &custom{content: map[string]any{}}
	obj.SetGroupVersionKind(m.GroupVersionKind)
	return obj
}

func (m *customModel) decode(data []byte) (object, []error, error) {
	obj, strict, err := decodeCustom(data)
	if err != nil {
		return nil, nil, err
	}
	if obj.Kind == "" {
		return nil, nil, fmt.Errorf("Object 'Kind' is missing in '%s'", data)
	}
	unknown, err := m.prune(obj)
	for _, path := range unknown {
		strict = append(strict, fmt.Errorf("unknown field %q", path))
	}
	return obj, strict, err
}

// prune drops what the schema does not allow for, and returns the paths.
func (m *customModel) prune(obj *custom) ([]string, error) {
	if shortcut.On() && !m.hasEmbedded && m.validator.root.declares(obj.content) {
		return nil, nil
	}
	unknown := pruning.PruneWithOptions(obj.content, m.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(obj.content, m.structural)
	if !m.hasEmbedded {
		return unknown, nil
	}
	err, embedded := objectmeta.CoerceWithOptions(nil, obj.content, m.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	slices.Sort(embedded)
	return append(unknown, embedded...), nil
}

func (m *customModel) fromMap(fields Object) (object, error) {
	obj := m.empty().(*custom)
	meta, found, err := objectmeta.GetObjectMeta(fields, false)
	if err != nil {
		return nil, err
	}
	if found {
		obj.ObjectMeta, obj.untidy = *meta, untidyParts(fields["metadata"])
	}
	for key, value := range fields {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			obj.content[key] = value
		}
	}
	return obj, nil
}

// untidyParts finds what server-side apply stores as it came, and reading tidies away.
func untidyParts(metadata any) (parts string) {
	meta, _ := metadata.(map[string]any)
	for _, name := range []string{"labels", "annotations", "finalizers", "ownerReferences"} {
		value, set := meta[name]
		pairs, _ := value.(map[string]any)
		if items, _ := value.([]any); set && len(pairs)+len(items) == 0 {
			parts += fmt.Sprint(name, value)
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if pairs[key] == nil {
				parts += name + key
			}
		}
	}
	return parts
}

func (m *customModel) setDefaults(obj object) {
	if m.hasDefaults {
		defaulting.Default(obj.(*custom).content, m.structural)
	}
}

func (m *customModel) prepare(obj, old object, subresource string, _ builtin.Cluster) error {
	next := obj.(*custom)
	if old == nil {
		if next.Generation = 1; m.Status {
			delete(next.content, "status")
		}
		return nil
	}
	before := old.(*custom)
	if subresource == "status" {
		given, managed := next.content, next.ManagedFields
		next.ObjectMeta, next.content = before.ObjectMeta, maps.Clone(before.content)
		next.ManagedFields, next.untidy = managed, ""
		takeStatus(next.content, given)
		return nil
	}
	if m.Status {
		takeStatus(next.content, before.content)
	}
	if !wire.Equal(next.content, before.content) {
		next.Generation = before.Generation + 1
	}
	return nil
}

func takeStatus(content, from map[string]any) {
	delete(content, "status")
	if status, ok := from["status"]; ok {
		content["status"] = status
	}
}

// settle gives back a default status that prepare took away, as a read from real storage does.
func (m *customModel) settle(obj object) (object, string) {
	c := obj.(*custom)
	residue := c.untidy
	c.untidy = ""
	wholeNumbers(c.content)
	if _, had := c.content["status"]; !had {
		if m.setDefaults(c); c.content["status"] != nil {
			residue += "no status"
		}
	}
	return c, residue
}

// wholeNumbers turns 1.0 into 1, as writing and reading JSON does. It writes to
// nothing that is settled already, so v may share parts with stored objects.
func wholeNumbers(v any) (whole int64, changed bool) {
	switch v := v.(type) {
	case float64:
		return int64(v), v == math.Trunc(v) && math.Abs(v) < math.MaxInt64
	case map[string]any:
		for key, value := range v {
			if whole, changed := wholeNumbers(value); changed {
				v[key] = whole
			}
		}
	case []any:
		for i, value := range v {
			if whole, changed := wholeNumbers(value); changed {
				v[i] = whole
			}
		}
	}
	return 0, false
}

func (*customModel) same(a, b object) bool {
	return wire.Equal(a.(*custom).content, b.(*custom).content) && sameMessage(metaOf(a), metaOf(b))
}

func decodeCustom(data []byte) (*custom, []error, error) {
	obj, quick := &custom{}, false
	if obj.content, quick = wire.Read(data, &obj.TypeMeta, &obj.ObjectMeta); !quick {
		return decodeByParts(data)
	}
	return obj, nil, nil
}

func decodeByParts(data []byte) (*custom, []error, error) {
	var parts map[string]json.RawMessage
	strict, err := kjson.UnmarshalStrict(data, &parts)
	if err != nil {
		return nil, nil, err
	}
	obj := &custom{content: make(map[string]any, len(parts))}
	heads := map[string]any{"apiVersion": &obj.APIVersion, "kind": &obj.Kind, "metadata": &obj.ObjectMeta}
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		var value any
		into, head := heads[key]
		if !head {
			into = &value
		}
		found, err := kjson.UnmarshalStrict(parts[key], into)
		if err != nil {
			return nil, nil, err
		}
		for _, problem := range found {
			if at := kjson.FieldError(nil); errors.As(problem, &at) {
				at.SetFieldPath(key + "." + at.FieldPath())
			}
		}
		if strict = append(strict, found...); !head {
			obj.content[key] = value
		}
	}
	return obj, strict, nil
}
