package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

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

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// patchOperationLimit is the longest JSON patch that a real server takes.
const patchOperationLimit = 10000

// patchOptions refuses a type of patch that the kind does not take, and reads the options.
func (d *decoder) patchOptions() (force bool, err error) {
	accepted := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.StrategicMergePatchType), string(types.ApplyYAMLPatchType)}
	if d.kind.CRD != nil {
		accepted = slices.Delete(accepted, 2, 3)
	}
	if !slices.Contains(accepted, d.contentType()) {
		return false, unsupportedMediaType(accepted...)
	}
	var options metav1.PatchOptions
	err = d.readOptions("PatchOptions", &options, func() field.ErrorList {
		return metavalidation.ValidatePatchOptions(&options, types.PatchType(d.contentType()))
	})
	d.dryRun, d.manager, d.validation = len(options.DryRun) > 0, options.FieldManager, options.FieldValidation
	return ptr.Deref(options.Force, false), err
}

// patchedObject returns what the request's patch makes of old, with its defaults.
func (d *decoder) patchedObject(old *entry) (obj object, err error) {
	switch types.PatchType(d.contentType()) {
	case types.JSONPatchType:
		obj, err = d.decodePatched(old, d.jsonPatched)
	case types.StrategicMergePatchType:
		obj, err = d.decodePatched(old, d.strategicallyPatched)
	default:
		if obj = d.mergeQuickly(old); obj == nil {
			obj, err = d.decodePatched(old, d.mergePatched)
		}
	}
	if err != nil {
		return nil, err
	}
	return obj, d.complete(obj)
}

func (d *decoder) decodePatched(old *entry, patched func(old *entry) ([]byte, error)) (object, error) {
	data, err := patched(old)
	if err != nil {
		return nil, err
	}
	obj, strict, err := d.body.model.decode(data)
	if err == nil {
		err = d.judgeStrictly(strict)
	}
	if err != nil {
		return nil, invalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(data), err.Error())})
	}
	return obj, nil
}

func (d *decoder) jsonPatched(old *entry) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch(d.Body)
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

func (d *decoder) mergePatched(old *entry) ([]byte, error) {
	if _, err := d.patchFields(); err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(old.json(), d.Body)
}

func (d *decoder) strategicallyPatched(old *entry) ([]byte, error) {
	patch, err := d.patchFields()
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(old.fields()), patch, d.body.model.empty())
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case err == nil:
		return toJSON(merged), nil
	case is(mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat):
		return nil, apierrors.NewBadRequest(err.Error())
	case is(mergepatch.ErrNoListOfLists, mergepatch.ErrPatchContentNotMatchRetainKeys):
		return nil, unprocessable(err)
	default:
		return nil, err
	}
}

func (d *decoder) patchFields() (Object, error) {
	var decoded any
	if wire.Unmarshal(d.Body, &decoded) == nil {
		if patch, ok := decoded.(Object); ok {
			return patch, nil
		}
	}
	var patch Object
	if err := kjson.UnmarshalCaseSensitivePreserveInts(d.Body, &patch); err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	return patch, nil
}

func unprocessable(err error) error {
	return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
}

// mergeQuickly gives the object that mergePatched and decoding would, for the
// usual patch. The library parses and prints each level of the object in turn,
// and managedFields are half of it. It returns nil for any other patch, and for
// one with a mistake.
func (d *decoder) mergeQuickly(old *entry) object {
	patch, err := d.patchFields()
	if !shortcut.On() || err != nil || patch == nil || !plainPatch(patch, false) {
		return nil
	}
	if given, has := patch["metadata"]; has {
		meta, isMap := given.(Object)
		if _, managed := meta["managedFields"]; managed || !isMap {
			return nil
		}
	}
	if obj := d.mergeContent(old, patch); obj != nil {
		return obj
	}
	whole := merged(old.fields(), patch)
	meta := maps.Clone(whole["metadata"].(Object))
	delete(meta, "managedFields")
	whole["metadata"] = meta
	obj, strict, err := d.body.model.decode(toJSON(whole))
	if err != nil || len(strict) > 0 {
		return nil
	}
	obj.SetManagedFields(slices.Clone(old.object().GetManagedFields()))
	return obj
}

// mergeContent spares a custom resource the way through JSON, if a plain patch leaves its metadata
// as it is, and gives it nothing to prune. What the patch does not touch is shared. It returns nil
// otherwise, and for a kind that a webhook converts, whose numbers JSON may yet respell.
func (d *decoder) mergeContent(old *entry, patch Object) object {
	m, isCustom := d.body.model.(*customModel)
	_, hasVersion := patch["apiVersion"]
	if _, hasKind := patch["kind"]; !isCustom || m.hasEmbedded || m.resourceType.convertsByWebhook() || hasVersion || hasKind {
		return nil
	}
	obj := *old.object().(*custom)
	meta, _ := patch["metadata"].(Object)
	if revision, given := meta["resourceVersion"].(string); given && len(meta) == 1 {
		obj.ResourceVersion = revision
	} else if len(meta) > 0 {
		return nil
	}
	content := maps.Clone(patch)
	delete(content, "metadata")
	if obj.content = merged(obj.content, content); !m.validator.root.declares(obj.content) {
		return nil
	}
	if m.hasDefaults {
		obj.content = runtime.DeepCopyJSON(obj.content) // defaults are set in place
	}
	obj.ManagedFields, obj.untidy = slices.Clone(obj.ManagedFields), ""
	return &obj
}

// plainPatch rules out nulls in lists, which the library has its own ways with,
// and floats, whose spelling decides whether an integer field takes them.
func plainPatch(value any, inList bool) bool {
	switch v := value.(type) {
	case nil:
		return !inList
	case float64:
		return false
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !plainPatch(item, true) })
	case Object:
		for _, member := range v {
			if !plainPatch(member, inList) {
				return false
			}
		}
	}
	return true
}

// merged follows RFC 7386. The result shares parts with both arguments.
func merged(target, patch Object) Object {
	result := make(Object, len(target))
	maps.Copy(result, target)
	for name, value := range patch {
		switch v := value.(type) {
		case nil:
			delete(result, name)
		case Object:
			inner, _ := target[name].(Object)
			result[name] = merged(inner, v)
		default:
			result[name] = v
		}
	}
	return result
}
