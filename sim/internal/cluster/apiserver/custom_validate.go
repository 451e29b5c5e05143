package apiserver

import (
	"context"
	"fmt"
	"math"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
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
	if m.hasKeyedLists {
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
