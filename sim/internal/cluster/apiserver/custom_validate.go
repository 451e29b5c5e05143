package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"unicode/utf8"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/lru"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

var statusPath = field.NewPath("status")

// validate ratchets on update: what was wrong already and is unchanged may stay.
func (m *customModel) validate(ctx context.Context, obj, old object, subresource string, errs field.ErrorList) field.ErrorList {
	if kind := obj.(*custom).Kind; kind != m.Kind.Kind {
		return field.ErrorList{field.Invalid(field.NewPath("kind"), kind, "must be "+m.Kind.Kind)}
	}
	next := obj.(*custom).content
	if subresource != "status" || m.celValidator != nil {
		next = checkedPart(obj)
	}
	// Most writes have no use for the old object.
	pair := func() *common.CorrelatedObject {
		if old == nil {
			return nil
		}
		return common.NewCorrelatedObject(next, checkedPart(old), &celmodel.Structural{Structural: m.structural})
	}
	if subresource != "status" {
		errs = append(errs, m.validator.check(nil, next, pair)...)
	} else if status, ok := next["status"]; ok {
		errs = append(errs, m.statusValidator.check(statusPath, status, func() *common.CorrelatedObject { return pair().Key("status") })...)
	}
	if !shortcut.On() || !m.keyedLists.distinct(next) {
		lists := listtype.ValidateListSetsAndMaps(nil, m.structural, next)
		if len(lists) > 0 && (old == nil || len(listtype.ValidateListSetsAndMaps(nil, m.structural, checkedPart(old))) == 0) {
			errs = append(errs, lists...)
		}
	}
	if m.Scale {
		scale := m.version.Subresources.Scale
		errs = append(errs, validateReplicas(next, scale.StatusReplicasPath)...)
		if subresource != "status" {
			errs = append(errs, validateReplicas(next, scale.SpecReplicasPath)...)
		}
	}
	if subresource != "status" && m.hasEmbedded {
		errs = append(errs, objectmeta.Validate(ctx, nil, next, m.structural, false)...)
	}
	if m.celValidator == nil {
		return errs
	}
	if slices.ContainsFunc(errs, blocksRules) {
		return append(errs, field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	var before any
	both := pair()
	if both != nil {
		before = both.OldValue
	}
	broken, _ := m.celValidator.Validate(context.WithoutCancel(ctx), nil, m.structural, next, before, celconfig.RuntimeCELCostBudget, cel.WithRatcheting(both))
	return append(errs, broken...)
}

// checkedPart leaves out most of the metadata: a schema may speak only of the names.
func checkedPart(obj object) Object {
	meta := map[string]any{"name": obj.GetName(), "uid": string(obj.GetUID())}
	if prefix := obj.GetGenerateName(); prefix != "" {
		meta["generateName"] = prefix
	}
	return obj.(*custom).with(meta)
}

// blocksRules says that CEL rules cannot rely on the shape of the object.
func blocksRules(err *field.Error) bool {
	switch err.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
		return true
	default:
		return false
	}
}

func validateReplicas(obj Object, path string) field.ErrorList {
	replicas, _, err := unstructured.NestedInt64(obj, splitPath(path)...)
	var problem string
	switch {
	case err != nil:
		problem = err.Error()
	case replicas < 0:
		problem = "should be a non-negative integer"
	case replicas > math.MaxInt32:
		problem = fmt.Sprintf("should be less than or equal to %d", math.MaxInt32)
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath(path), replicas, problem)}
}

// schemaValidator checks values against an OpenAPI schema. The zero one takes any.
type schemaValidator struct {
	full validation.SchemaValidator
	root *schemaNode
}

func newSchemaValidator(props *apiextensions.JSONSchemaProps) (schemaValidator, error) {
	full, schema, err := validation.NewSchemaValidator(props)
	return schemaValidator{full, &schemaNode{schema: schema}}, err
}

// check ratchets against what pair gives, which is nil for a value that is new.
func (v schemaValidator) check(path *field.Path, value any, pair func() *common.CorrelatedObject) field.ErrorList {
	if v.full == nil || shortcut.On() && v.root.accepts(value) {
		return nil
	}
	if old := pair(); old != nil {
		return validation.ValidateCustomResourceUpdate(path, value, old.OldValue, v.full, validation.WithRatcheting(old))
	}
	return validation.ValidateCustomResource(path, value, v.full)
}

// schemaNode keeps Kubernetes' validator for one place in a schema. Left to
// itself, that library builds one anew for each field of each write.
type schemaNode struct {
	schema *spec.Schema

	// The rest is made at first use.
	once sync.Once
	// own checks all but the children and the required fields.
	own *validate.SchemaValidator
	// accepted has the last texts and integers that own has found valid.
	accepted *lru.Cache
	// onlyType is the type, if the node asks for nothing else but a text's length.
	onlyType     string
	properties   map[string]*schemaNode
	others, item *schemaNode
}

func (n *schemaNode) build() {
	own := *n.schema
	own.Required = nil
	if others := own.AdditionalProperties; others == nil || others.Allows {
		n.properties = make(map[string]*schemaNode, len(own.Properties))
		for name, property := range own.Properties {
			n.properties[name] = &schemaNode{schema: &property}
		}
		if others != nil && others.Schema != nil {
			n.others = &schemaNode{schema: others.Schema}
		}
		own.Properties, own.AdditionalProperties = nil, nil
	}
	if own.Items != nil && own.Items.Schema != nil {
		n.item, own.Items = &schemaNode{schema: own.Items.Schema}, nil
	}
	n.own = validate.NewSchemaValidator(&own, nil, "", strfmt.Default)
	bare := spec.SchemaProps{Type: own.Type, Description: own.Description, Default: own.Default}
	if own.Type.Contains("integer") && own.Format == "int64" {
		bare.Format = own.Format
	}
	if own.Type.Contains("string") {
		bare.MinLength, bare.MaxLength = own.MinLength, own.MaxLength
	}
	n.accepted = lru.New(acceptedValues)
	if len(own.Type) == 1 && reflect.DeepEqual(own.SchemaProps, bare) {
		n.onlyType = own.Type[0]
	}
}

// accepts reports whether a value is valid. It cannot say why not.
func (n *schemaNode) accepts(value any) bool {
	n.once.Do(n.build)
	var is string
	switch v := value.(type) {
	case string:
		return n.onlyType == "string" && n.fitsLength(v) || n.acceptsScalar(value, len(v))
	case int64:
		return n.onlyType == "integer" || n.acceptsScalar(value, 0)
	case bool:
		is = "boolean"
	case []any:
		if is = "array"; !n.acceptsItems(v) {
			return false
		}
	case Object:
		if is = "object"; !n.acceptsFields(v) {
			return false
		}
	}
	return is != "" && is == n.onlyType || n.own.Validate(value).IsValid()
}

func (n *schemaNode) fitsLength(text string) bool {
	least, most := n.schema.MinLength, n.schema.MaxLength
	return (most == nil || int64(len(text)) <= *most) && (least == nil || int64(utf8.RuneCountInString(text)) >= *least)
}

// The bounds of what one schemaNode remembers.
const acceptedValues, acceptedLength = 64, 128

func (n *schemaNode) acceptsScalar(value any, length int) bool {
	if _, known := n.accepted.Get(value); known {
		return true
	}
	valid := n.own.Validate(value).IsValid()
	if valid && length <= acceptedLength {
		n.accepted.Add(value, nil)
	}
	return valid
}

func (n *schemaNode) acceptsItems(items []any) bool {
	for _, item := range items {
		if n.item != nil && !n.item.accepts(item) {
			return false
		}
	}
	return true
}

func (n *schemaNode) acceptsFields(fields Object) bool {
	for _, name := range n.schema.Required {
		if _, ok := fields[name]; !ok {
			return false
		}
	}
	for name, value := range fields {
		if child := cmp.Or(n.properties[name], n.others); child != nil && !child.accepts(value) {
			return false
		}
	}
	return true
}

// declares reports that pruning would find nothing to drop: no null, and no field
// that the schema does not know. It is false where that takes more thought.
func (n *schemaNode) declares(value any) bool {
	if n == nil {
		return false
	}
	n.once.Do(n.build)
	switch v := value.(type) {
	case nil:
		return false
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !n.item.declares(item) })
	case Object:
		for name, member := range v {
			if !cmp.Or(n.properties[name], n.others).declares(member) {
				return false
			}
		}
	}
	return true
}
