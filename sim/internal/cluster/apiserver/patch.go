package apiserver

import (
	"errors"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"
)

// patchOperationLimit is the longest JSON patch that a real server takes.
const patchOperationLimit = 10000

func (c *call) patch() (*Response, error) {
	patchType := types.PatchType(c.contentType())
	var patched func(old *entry) ([]byte, error)
	switch {
	case patchType == types.JSONPatchType:
		patched = c.jsonPatched
	case patchType == types.MergePatchType:
		patched = c.mergePatched
	case patchType == types.StrategicMergePatchType && c.kind.CRD == nil:
		patched = c.strategicallyPatched
	case patchType == types.ApplyYAMLPatchType:
	case c.kind.CRD != nil:
		return nil, unsupportedMediaType(string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyYAMLPatchType))
	default:
		return nil, unsupportedMediaType(string(types.JSONPatchType), string(types.MergePatchType), string(types.StrategicMergePatchType), string(types.ApplyYAMLPatchType))
	}
	var options metav1.PatchOptions
	if err := c.readQuery(&options); err != nil {
		return nil, err
	}
	if err := invalidOptions("PatchOptions", metavalidation.ValidatePatchOptions(&options, patchType)); err != nil {
		return nil, err
	}
	c.setWriteOptions(options.DryRun, options.FieldManager, options.FieldValidation)
	if patched == nil {
		return c.apply(ptr.Deref(options.Force, false))
	}
	return c.write(false, "", func(old *entry) (obj object, err error) {
		if patchType == types.MergePatchType {
			obj = c.mergeQuickly(old)
		}
		if obj == nil {
			if obj, err = c.decodePatched(old, patched); err != nil {
				return nil, err
			}
		}
		if err := c.checkType(obj); err != nil {
			return nil, err
		}
		c.body.model.setDefaults(obj)
		if err := c.trackFields(obj, old); err != nil {
			return nil, err
		}
		return obj, c.checkIdentity(obj)
	})
}

func (c *call) decodePatched(old *entry, patched func(old *entry) ([]byte, error)) (object, error) {
	data, err := patched(old)
	if err != nil {
		return nil, err
	}
	obj, strict, err := c.body.model.decode(data)
	if err == nil {
		err = c.judgeStrictly(strict)
	}
	if err != nil {
		return nil, invalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(data), err.Error())})
	}
	return obj, nil
}

func (c *call) jsonPatched(old *entry) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch(c.Body)
	if err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	if len(patch) > patchOperationLimit {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("The allowed maximum operations in a JSON patch is %d, got %d", patchOperationLimit, len(patch)))
	}
	data, err := patch.Apply(old.json())
	if err != nil {
		return nil, unprocessable(err)
	}
	return data, nil
}

func (c *call) mergePatched(old *entry) ([]byte, error) {
	if _, err := c.patchFields(); err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(old.json(), c.Body)
}

func (c *call) strategicallyPatched(old *entry) ([]byte, error) {
	patch, err := c.patchFields()
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(old.fields()), patch, c.body.model.empty())
	switch {
	case err == nil:
		return toJSON(merged), nil
	case isAny(err, mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat):
		return nil, apierrors.NewBadRequest(err.Error())
	case isAny(err, mergepatch.ErrNoListOfLists, mergepatch.ErrPatchContentNotMatchRetainKeys):
		return nil, unprocessable(err)
	default:
		return nil, err
	}
}

func (c *call) patchFields() (Object, error) {
	var patch Object
	if err := kjson.UnmarshalCaseSensitivePreserveInts(c.Body, &patch); err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	return patch, nil
}

func unprocessable(err error) error {
	return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
