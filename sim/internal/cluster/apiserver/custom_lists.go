package apiserver

import (
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/utils/ptr"
)

// shortList bounds the lists whose items are compared in pairs.
const shortList = 16

// keyedLists is the part of a schema that leads to its sets and list maps. Kubernetes'
// own check of those copies the schema of each field on its way.
type keyedLists struct {
	properties   map[string]*keyedLists
	others, item *keyedLists
	keyed        bool
	// keys is empty for a set.
	keys []string
}

// findKeyedLists returns nil if a schema has none.
func findKeyedLists(s *structuralschema.Structural) *keyedLists {
	if s == nil {
		return nil
	}
	l := &keyedLists{properties: map[string]*keyedLists{}, item: findKeyedLists(s.Items), keyed: ptr.Deref(s.XListType, "atomic") != "atomic", keys: s.XListMapKeys}
	if s.AdditionalProperties != nil {
		l.others = findKeyedLists(s.AdditionalProperties.Structural)
	}
	for name, property := range s.Properties {
		if inner := findKeyedLists(&property); inner != nil {
			l.properties[name] = inner
		}
	}
	if !l.keyed && l.item == nil && l.others == nil && len(l.properties) == 0 {
		return nil
	}
	return l
}

// distinct reports that no list has an item twice. It is false where that takes more thought.
func (l *keyedLists) distinct(value any) bool {
	if l == nil {
		return true
	}
	switch v := value.(type) {
	case Object:
		for name, member := range v {
			if !l.properties[name].distinct(member) || !l.others.distinct(member) {
				return false
			}
		}
	case []any:
		for i, item := range v {
			if !l.item.distinct(item) || l.keyed && !l.isNew(item, v[:i]) {
				return false
			}
		}
	}
	return true
}

func (l *keyedLists) isNew(item any, before []any) bool {
	if len(before) >= shortList {
		return false
	}
	if len(l.keys) == 0 {
		return isPlainKey(item) && !slices.Contains(before, item)
	}
	fields, _ := item.(Object)
	if slices.ContainsFunc(l.keys, func(key string) bool { return !isPlainKey(fields[key]) }) {
		return false
	}
	return !slices.ContainsFunc(before, func(other any) bool {
		return !slices.ContainsFunc(l.keys, func(key string) bool { return other.(Object)[key] != fields[key] })
	})
}

func isPlainKey(value any) bool {
	switch value.(type) {
	case string, int64:
		return true
	}
	return false
}
