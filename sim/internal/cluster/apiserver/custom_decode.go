package apiserver

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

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
