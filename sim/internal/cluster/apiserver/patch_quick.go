package apiserver

import (
	"maps"
	"slices"
)

// mergeQuickly gives the object that mergePatched and decoding would, for the
// usual patch. The library parses and prints each level of the object in turn,
// and managedFields are half of it. It returns nil for any other patch, and for
// one with a mistake.
func (c *call) mergeQuickly(old *entry) object {
	patch, err := c.patchFields()
	if err != nil || patch == nil || !plainPatch(patch, false) {
		return nil
	}
	if given, has := patch["metadata"]; has {
		meta, isMap := given.(Object)
		if _, managed := meta["managedFields"]; managed || !isMap {
			return nil
		}
	}
	whole := merged(old.fields(), patch)
	meta := maps.Clone(whole["metadata"].(Object))
	delete(meta, "managedFields")
	whole["metadata"] = meta
	obj, strict, err := c.body.model.decode(toJSON(whole))
	if err != nil || len(strict) > 0 {
		return nil
	}
	obj.SetManagedFields(slices.Clone(old.object().GetManagedFields()))
	return obj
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
