package apiserver

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// entry is one state of an object. The object is never modified, so each of its
// encodings is made once and shared by all who read or watch it.
type entry struct {
	form            *form
	namespace, name string
	// residue describes how the bytes in real storage would differ from the object.
	// A write that leaves another residue counts, though it changes nothing to see.
	residue string
	// views holds the same state in other forms, once someone has asked for them.
	views map[*form]*entry

	// open is nil while the entry is only packed.
	open atomic.Pointer[opened]
	// shelf is nil unless the entry was stored. It sets packed, before it takes open away.
	shelf   *shelf
	packed  []byte
	shelved int
}

// opened is an object with the encodings that have been asked for. Server.Get
// reads it without the serving lock.
type opened struct {
	obj            object
	json, protobuf lazy[[]byte]
	asMap          lazy[Object]
}

type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(convert func(object) T, obj object) T {
	l.once.Do(func() { l.value = convert(obj) })
	return l.value
}

func newEntry(f *form, obj object) *entry {
	e := &entry{form: f, namespace: obj.GetNamespace(), name: obj.GetName()}
	e.open.Store(&opened{obj: obj})
	return e
}

func (e *entry) opened() *opened {
	if o := e.open.Load(); o != nil {
		return o
	}
	return e.shelf.unpack(e)
}

// object may give another copy each time.
func (e *entry) object() object { return e.opened().obj }

func (e *entry) json() []byte {
	if e.form.CRD != nil && e.open.Load() == nil {
		return e.packed
	}
	return e.opened().asJSON()
}

// protobuf is for built-in kinds.
func (e *entry) protobuf() []byte {
	if e.open.Load() == nil {
		return e.packed
	}
	return e.opened().asProtobuf()
}

func (e *entry) fields() Object {
	o := e.opened()
	return o.asMap.get(wholeMap, o.obj)
}

// content is shared, and is contentOf without converting anew.
func (e *entry) content() Object {
	if c, ok := e.object().(*custom); ok {
		return c.content
	}
	content := maps.Clone(e.fields())
	delete(content, "apiVersion")
	delete(content, "kind")
	delete(content, "metadata")
	return content
}

func (o *opened) asJSON() []byte {
	return o.json.get(func(obj object) []byte { return toJSON(obj) }, o.obj)
}

func (o *opened) asProtobuf() []byte {
	return o.protobuf.get(func(obj object) []byte { return enveloped(obj) }, o.obj)
}

// key orders entries as etcd does.
func (e *entry) key() string { return e.namespace + "/" + e.name }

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
	if e.views[view.form] = view; e.shelf != nil {
		e.shelf.adopt(view)
	}
}

// at returns the same state, in all its forms, under another resourceVersion.
func (e *entry) at(revision int64) *entry {
	obj := shallowCopy(e.object())
	obj.SetResourceVersion(formatRevision(revision))
	stamped := newEntry(e.form, obj)
	stamped.residue = e.residue
	for _, view := range e.views {
		stamped.addView(view.at(revision))
	}
	return stamped
}

// toJSON is for API types and decoded JSON, which always encode.
func toJSON(v any) []byte {
	if c, ok := v.(*custom); ok {
		return wire.Write(c.TypeMeta, &c.ObjectMeta, c.content)
	}
	return wire.Marshal(v)
}
