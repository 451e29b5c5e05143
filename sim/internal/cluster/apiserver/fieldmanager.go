package apiserver

import (
	"cmp"
	"errors"
	"fmt"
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
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// fieldManager returns Kubernetes' own field manager for this request. It is
// made anew each time because converting between versions may call a webhook.
func (c *call) fieldManager() (*managedfields.FieldManager, error) {
	types, err := c.body.family.types()
	if err != nil {
		return nil, err
	}
	unowned := map[fieldpath.APIVersion]*fieldpath.Set{}
	for _, f := range c.body.family.served {
		if set := f.unowned(c.Subresource); set != nil {
			unowned[fieldpath.APIVersion(f.GroupVersion().String())] = set
		}
	}
	a := managerAdapter{call: c, TypeConverter: types}
	return managedfields.NewDefaultCRDFieldManager(a, a, a, a, c.body.GroupVersionKind, c.body.GroupVersion(), c.Subresource, fieldpath.NewExcludeFilterSetMap(unowned))
}

var (
	statusFields          = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	specFields            = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	specAndLabels         = specFields.Union(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels")))
	specOwnersAndDeletion = specFields.Union(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "ownerReferences"), fieldpath.MakePathOrDie("metadata", "deletionTimestamp")))
)

// unowned returns the fields that a write to a subresource cannot change, and
// so does not come to own. It is nil if there are none.
func (f *form) unowned(subresource string) *fieldpath.Set {
	switch {
	case !f.Status:
		return nil
	case subresource != "status":
		return statusFields
	case f.CRD != nil:
		return specFields
	case f.Kind.Kind == "Deployment":
		return specAndLabels
	case f.Kind.Kind == "Pod":
		return specOwnersAndDeletion
	default:
		return specFields
	}
}

// trackFields records in obj who set what differs from old, which is nil on create.
func (c *call) trackFields(obj object, old *entry) error {
	if c.trackQuickly(obj, old) {
		return nil
	}
	return c.trackFully(obj, old)
}

func (c *call) trackFully(obj object, old *entry) error {
	manager, err := c.fieldManager()
	if err != nil {
		return err
	}
	live := c.body.model.empty()
	if old != nil {
		live = old.object()
	}
	if _, err := manager.Update(live, obj, c.managerName()); err != nil {
		// The object does not fit its schema, which validation will say in better words.
		obj.SetManagedFields(live.GetManagedFields())
	}
	return nil
}

func (c *call) managerName() string {
	agent, _, _ := strings.Cut(c.Header.Get("User-Agent"), "/")
	agent = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, agent)
	return cmp.Or(c.manager, strings.ToValidUTF8(agent[:min(len(agent), metavalidation.FieldManagerMaxLength)], ""), "unknown")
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
	call *call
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
	return a.call.body.model.empty(), nil
}

func (a managerAdapter) Default(obj runtime.Object) { a.call.body.model.setDefaults(obj.(object)) }

func (a managerAdapter) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	gvk, gv := in.GetObjectKind().GroupVersionKind(), target.(schema.GroupVersion)
	from, to := a.call.body.family.version(gvk.GroupVersion()), a.call.body.family.version(gv)
	if from == nil || to == nil {
		return nil, runtime.NewNotRegisteredGVKErrForTarget("apiserver", gvk, target)
	}
	obj, ok := in.(object)
	if !ok && a.call.kind.CRD != nil && a.call.Subresource == "scale" {
		// A real server cannot apply to the scale of a custom resource.
		return nil, fmt.Errorf("request to convert CR to an invalid group/version: %s", gv)
	} else if !ok {
		var err error
		// A merged object shares parts with the stored one.
		if obj, err = from.model.fromMap(runtime.DeepCopyJSON(in.(*unstructured.Unstructured).Object)); err != nil {
			return nil, err
		}
	}
	view, err := a.call.recast(newEntry(from, obj), to)
	if err != nil {
		return nil, err
	}
	return view.object(), nil
}
