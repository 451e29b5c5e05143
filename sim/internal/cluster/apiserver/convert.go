package apiserver

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// view returns e in form f. A nil e stays nil.
func (c *call) view(e *entry, f *form) (*entry, error) {
	if err := c.convert(f, e); err != nil {
		return nil, err
	}
	return e.in(f), nil
}

// recast is view for an object that is on its way to storage, and is not pruned until it gets there.
func (c *call) recast(e *entry, f *form) (*entry, error) {
	if e.form == f || f.CRD == nil || f.family.convertsByWebhook() {
		return c.view(e, f)
	}
	obj := shallowCopy(e.object())
	obj.GetObjectKind().SetGroupVersionKind(f.GroupVersionKind)
	return newEntry(f, obj), nil
}

// convert gives each entry a view in form f. It may call a webhook, during
// which the store may change.
func (c *call) convert(f *form, entries ...*entry) error {
	var remote []*entry
	for _, e := range entries {
		if e == nil || e.in(f) != nil {
			continue
		}
		if err := f.family.compile(); err != nil {
			return err
		}
		if e.form.Version != f.Version && f.family.convertsByWebhook() {
			remote = append(remote, e)
			continue
		}
		obj, err := convertLocally(e, f)
		if err != nil {
			return err
		}
		e.addView(newEntry(f, obj))
	}
	if len(remote) == 0 {
		return nil
	}
	return c.convertByWebhook(f, remote)
}

func (f *family) convertsByWebhook() bool {
	return f.crd != nil && f.crd.Spec.Conversion != nil && f.crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func convertLocally(e *entry, f *form) (object, error) {
	switch {
	case f.CRD != nil:
		return fitSchema(deepCopy(e.object()).(*custom), f)
	case f.family.resource == events:
		return convertEvent(e, f)
	default:
		return nil, unmodelled("converting %s from %s to %s", f.Kind.Kind, e.form.GroupVersion(), f.GroupVersion())
	}
}

// fitSchema makes obj an object of form f. As on a real server, it gets the
// present defaults of the version that it was stored in, and not those of f.
func fitSchema(obj *custom, f *form) (object, error) {
	for _, stored := range f.family.forms() {
		if stored.GroupVersionKind == obj.GroupVersionKind() {
			stored.model.setDefaults(obj)
		}
	}
	obj.SetGroupVersionKind(f.GroupVersionKind)
	_, err := f.model.(*customModel).prune(obj)
	return obj, err
}

// eventFields pairs the names that differ between core and events.k8s.io.
var eventFields = [][2]string{
	{"involvedObject", "regarding"},
	{"message", "note"},
	{"reportingComponent", "reportingController"},
	{"source", "deprecatedSource"},
	{"firstTimestamp", "deprecatedFirstTimestamp"},
	{"lastTimestamp", "deprecatedLastTimestamp"},
	{"count", "deprecatedCount"},
}

func convertEvent(e *entry, f *form) (object, error) {
	fields := bareMap(e.object())
	for _, names := range eventFields {
		// Each type ignores the name that is not its own.
		value := fields[names[0]]
		if value == nil {
			value = fields[names[1]]
		}
		fields[names[0]], fields[names[1]] = value, value
	}
	obj, err := f.model.fromMap(fields)
	obj.SetManagedFields(e.object().GetManagedFields())
	return obj, err
}
