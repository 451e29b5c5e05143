package trace

import (
	"maps"
	"reflect"
)

// Hidden stands for a Secret's value in a trace or a dump.
const Hidden = "(hidden)"

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// diff returns the change as people should see it.
func (e *Event) diff() map[string]any {
	change := e.Change
	if change.Diff != nil || change.New == nil {
		return change.Diff
	}
	diff := mergePatch(change.Old, change.New)
	if metadata, ok := diff["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		delete(metadata, "resourceVersion")
		diff["metadata"] = metadata
		if len(metadata) == 0 {
			delete(diff, "metadata")
		}
	}
	if e.Object.IsSecret() {
		return HideSecret(diff)
	}
	return diff
}

// mergePatch works on decoded objects and shares their parts, where a library
// would encode and decode both sides.
func mergePatch(before, after map[string]any) map[string]any {
	patch := map[string]any{}
	for key := range before {
		if _, kept := after[key]; !kept {
			patch[key] = nil
		}
	}
	for key, value := range after {
		oldMap, wasMap := before[key].(map[string]any)
		newMap, isMap := value.(map[string]any)
		if wasMap && isMap {
			if inner := mergePatch(oldMap, newMap); len(inner) > 0 {
				patch[key] = inner
			}
		} else if !reflect.DeepEqual(before[key], value) {
			patch[key] = value
		}
	}
	return patch
}

// HideSecret returns a copy of a Secret, or of a patch of one, with its values hidden.
func HideSecret(secret map[string]any) map[string]any {
	secret = maps.Clone(secret)
	for _, field := range []string{"data", "stringData"} {
		if values, ok := secret[field].(map[string]any); ok {
			secret[field] = hide(values, func(string) bool { return true })
		}
	}
	metadata, _ := secret["metadata"].(map[string]any)
	if annotations, ok := metadata["annotations"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		metadata["annotations"] = hide(annotations, func(key string) bool { return key == lastApplied })
		secret["metadata"] = metadata
	}
	return secret
}

func hide(values map[string]any, chosen func(key string) bool) map[string]any {
	values = maps.Clone(values)
	for key, value := range values {
		if value != nil && chosen(key) {
			values[key] = Hidden
		}
	}
	return values
}
