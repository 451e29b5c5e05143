package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// apply is server-side apply.
func (c *call) apply(force bool) (*Response, error) {
	return c.write(true, "", func(old *entry) (object, error) {
		applied := &unstructured.Unstructured{Object: Object{}}
		if err := yaml.Unmarshal(c.Body, &applied.Object); err != nil {
			return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
		}
		manager, err := c.fieldManager()
		if err != nil {
			return nil, err
		}
		live := c.body.model.empty()
		if old != nil {
			live = old.object()
		}
		merged, err := manager.Apply(live, applied, c.manager, force)
		if err != nil {
			return nil, inFixedOrder(err)
		}
		obj := merged.(object)
		if old == nil && obj.GetUID() != "" {
			return nil, c.conflict(fmt.Errorf("uid mismatch: the provided object specified uid %s, and no existing object was found", obj.GetUID()))
		}
		return obj, c.checkIdentity(obj)
	})
}

// inFixedOrder sorts what the field manager lists in map order: conflicts, and
// the fields that do not fit the schema.
func inFixedOrder(err error) error {
	var conflict *apierrors.StatusError
	if !errors.As(err, &conflict) {
		lines := strings.Split(err.Error(), "\n")
		slices.Sort(lines[1:])
		return errors.New(strings.Join(lines, "\n"))
	}
	if details := conflict.ErrStatus.Details; details != nil {
		slices.SortFunc(details.Causes, func(a, b metav1.StatusCause) int { return strings.Compare(a.Field+a.Message, b.Field+b.Message) })
	}
	return conflict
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
