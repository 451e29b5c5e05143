package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// fieldTracker keeps managedFields, between decoding and admission.
type fieldTracker struct {
	*call
	store     *store
	converter *converter
}

// fieldManager returns Kubernetes' own field manager for this request. It is
// made anew each time because converting between versions may call a webhook.
func (t *fieldTracker) fieldManager() (*managedfields.FieldManager, error) {
	types, err := t.body.resourceType.types()
	if err != nil {
		return nil, err
	}
	unowned := map[fieldpath.APIVersion]*fieldpath.Set{}
	for _, kv := range t.body.resourceType.served {
		if set := kv.unowned(t.Subresource); set != nil {
			unowned[fieldpath.APIVersion(kv.GroupVersion().String())] = set
		}
	}
	a := managerAdapter{tracker: t, TypeConverter: types}
	return managedfields.NewDefaultCRDFieldManager(a, a, a, a, t.body.GroupVersionKind, t.body.GroupVersion(), t.Subresource, fieldpath.NewExcludeFilterSetMap(unowned))
}

var (
	statusFields          = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	specFields            = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	specAndLabels         = specFields.Union(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels")))
	specOwnersAndDeletion = specFields.Union(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "ownerReferences"), fieldpath.MakePathOrDie("metadata", "deletionTimestamp")))
)

// unowned returns the fields that a write to a subresource cannot change, and
// so does not come to own. It is nil if there are none.
func (kv *kindVersion) unowned(subresource string) *fieldpath.Set {
	switch {
	case !kv.Status:
		return nil
	case subresource != "status":
		return statusFields
	case kv.CRD != nil:
		return specFields
	case kv.Kind.Kind == "Deployment":
		return specAndLabels
	case kv.Kind.Kind == "Pod":
		return specOwnersAndDeletion
	default:
		return specFields
	}
}

// trackFields records in obj who set what differs from old, which is nil on create.
func (t *fieldTracker) trackFields(obj object, old *entry) error {
	if shortcut.On() && t.trackQuickly(obj, old) {
		return nil
	}
	return t.trackFully(obj, old)
}

func (t *fieldTracker) trackFully(obj object, old *entry) error {
	manager, err := t.fieldManager()
	if err != nil {
		return err
	}
	live, before := t.body.model.empty(), []metav1.ManagedFieldsEntry(nil)
	if old != nil {
		live, before = old.object(), old.object().GetManagedFields()
	} else if obj.GetManagedFields() == nil {
		// For an object with no manager, the library would draw from math/rand, and so shift
		// the controller's own draws. It drops a manager that owns nothing.
		live.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: t.body.GroupVersion().String(), FieldsType: "FieldsV1", FieldsV1: noFields,
		}})
	}
	if _, err := manager.Update(live, obj, t.managerName()); err != nil {
		// The object does not fit its schema, which validation will say in better words.
		obj.SetManagedFields(before)
	}
	return nil
}

func (t *fieldTracker) managerName() string {
	agent, _, _ := strings.Cut(t.Header.Get("User-Agent"), "/")
	agent = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, agent)
	return cmp.Or(t.manager, strings.ToValidUTF8(agent[:min(len(agent), metavalidation.FieldManagerMaxLength)], ""), "unknown")
}

// sameButForTimes says whether two lists of managers differ at most in when they wrote.
func sameButForTimes(a, b []metav1.ManagedFieldsEntry) bool {
	return slices.EqualFunc(a, b, sameButForTime)
}

func sameButForTime(a, b metav1.ManagedFieldsEntry) bool {
	if (a.FieldsV1 == nil) != (b.FieldsV1 == nil) || a.FieldsV1 != nil && !a.FieldsV1.Equal(*b.FieldsV1) {
		return false
	}
	a.Time, a.FieldsV1 = b.Time, b.FieldsV1
	return a == b
}

// managerAdapter stands for the scheme that the field manager expects.
type managerAdapter struct {
	// The field manager calls only ConvertToVersion of this interface.
	runtime.ObjectConvertor
	managedfields.TypeConverter
	tracker *fieldTracker
}

func (a managerAdapter) ObjectToTyped(obj runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	if own, ok := obj.(object); ok {
		obj = &unstructured.Unstructured{Object: bareMap(own)}
	}
	value, err := a.TypeConverter.ObjectToTyped(obj, options...)
	if err == nil {
		return value, nil
	}
	// The library stops at the first undeclared field that map order shows it.
	if kind, unknown := typeOf(a.TypeConverter, obj.GetObjectKind().GroupVersionKind()); unknown == nil {
		if path := firstUndeclared(kind.Schema(), kind.TypeRef(), obj.(*unstructured.Unstructured).Object); path != "" {
			return nil, errors.New(path + ": field not declared in schema")
		}
	}
	return nil, err
}

func (a managerAdapter) New(schema.GroupVersionKind) (runtime.Object, error) {
	return a.tracker.body.model.empty(), nil
}

func (a managerAdapter) Default(obj runtime.Object) { a.tracker.body.model.setDefaults(obj.(object)) }

func (a managerAdapter) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	gvk, gv := in.GetObjectKind().GroupVersionKind(), target.(schema.GroupVersion)
	from, to := a.tracker.body.resourceType.version(gvk.GroupVersion()), a.tracker.body.resourceType.version(gv)
	if from == nil || to == nil {
		return nil, runtime.NewNotRegisteredGVKErrForTarget("apiserver", gvk, target)
	}
	obj, ok := in.(object)
	if !ok && a.tracker.kind.CRD != nil && a.tracker.Subresource == "scale" {
		// A real server cannot apply to the scale of a custom resource.
		return nil, fmt.Errorf("request to convert CR to an invalid group/version: %s", gv)
	} else if !ok {
		var err error
		// A merged object shares parts with the stored one.
		if obj, err = from.model.fromMap(runtime.DeepCopyJSON(in.(*unstructured.Unstructured).Object)); err != nil {
			return nil, err
		}
	}
	view, err := a.tracker.converter.viewUnpruned(newEntry(from, obj), to)
	if err != nil {
		return nil, err
	}
	return view.object(), nil
}

// firstUndeclared returns the path of the first field in v that its type lacks, or "".
func firstUndeclared(types *smdschema.Schema, ref smdschema.TypeRef, v any) string {
	atom, _ := types.Resolve(ref)
	if fields, ok := v.(map[string]any); ok && atom.Map != nil {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			inner := atom.Map.ElementType
			if declared, ok := atom.FindField(name); ok {
				inner = declared.Type
			} else if inner == (smdschema.TypeRef{}) {
				return "." + name
			}
			if path := firstUndeclared(types, inner, fields[name]); path != "" {
				return "." + name + path
			}
		}
	}
	if items, ok := v.([]any); ok && atom.List != nil {
		for i, item := range items {
			if path := firstUndeclared(types, atom.List.ElementType, item); path != "" {
				return fmt.Sprintf("[%d]%s", i, path)
			}
		}
	}
	return ""
}
