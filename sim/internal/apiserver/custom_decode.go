package apiserver

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

// absent tells a field that is left out from one that is null.
type absent struct{}

// decodeCustom reads the usual custom resource, a spec and a status with no
// mistake in them, in one pass.
func decodeCustom(data []byte) (*custom, []error, error) {
	usual := struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            any               `json:"spec"`
		Status          any               `json:"status"`
	}{Spec: absent{}, Status: absent{}}
	if strict, err := kjson.UnmarshalStrict(data, &usual); err != nil || len(strict) > 0 {
		return decodeByParts(data)
	}
	content := Object{"spec": usual.Spec, "status": usual.Status}
	maps.DeleteFunc(content, func(_ string, value any) bool { return value == absent{} })
	return &custom{TypeMeta: usual.TypeMeta, ObjectMeta: usual.Metadata, content: content}, nil, nil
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
