package apiserver

import (
	"encoding/json"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// entry is one state of an object. The object is never modified, so each of its
// encodings is made once and shared by all who read or watch it.
type entry struct {
	form *form
	obj  object
	// residue describes how the bytes in real storage would differ from obj. A
	// write that leaves another residue counts, though it changes nothing to see.
	residue string
	// views holds the same state in other forms, once someone has asked for them.
	views map[*form]*entry

	encoded []byte
	// Server.Get reads the map without the serving lock.
	mapOnce sync.Once
	asMap   Object
}

func (e *entry) json() []byte {
	if e.encoded == nil {
		e.encoded = toJSON(e.obj)
	}
	return e.encoded
}

func (e *entry) fields() Object {
	e.mapOnce.Do(func() { e.asMap = wholeMap(e.obj) })
	return e.asMap
}

// key orders entries as etcd does.
func (e *entry) key() string { return e.obj.GetNamespace() + "/" + e.obj.GetName() }

// in returns the entry in form f, or nil if it has not been converted to that yet.
func (e *entry) in(f *form) *entry {
	if e == nil || e.form == f {
		return e
	}
	return e.views[f]
}

func (e *entry) addView(view *entry) {
	if e.views == nil {
		e.views = map[*form]*entry{}
	}
	e.views[view.form] = view
}

// at returns the same state, in all its forms, under another resourceVersion.
func (e *entry) at(revision int64) *entry {
	stamped := &entry{form: e.form, obj: shallowCopy(e.obj), residue: e.residue}
	stamped.obj.SetResourceVersion(formatRevision(revision))
	for _, view := range e.views {
		stamped.addView(view.at(revision))
	}
	return stamped
}

// toJSON is for API types and decoded JSON, which always encode.
func toJSON(v any) []byte {
	if c, ok := v.(*custom); ok {
		v = c.with(&c.ObjectMeta)
	}
	data, err := json.Marshal(v)
	utilruntime.Must(err)
	return data
}
