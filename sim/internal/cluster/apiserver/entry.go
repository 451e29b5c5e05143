package apiserver

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/pack"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// entry is one state of an object. The object is never modified, so each of its
// encodings is made once and shared by all who read or watch it.
type entry struct {
	kind            *kindVersion
	namespace, name string
	// residue describes how the bytes in real storage would differ from the object.
	// A write that leaves another residue counts, though it changes nothing to see.
	residue string
	// views holds the same state in other versions, once someone has asked for them.
	views map[*kindVersion]*entry

	// open is nil while the entry is only packed.
	open atomic.Pointer[opened]
	// cache is nil unless the entry was stored. It sets packed, before it takes open away.
	cache       *objectCache
	packed      pack.Packed
	timesCached int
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

func newEntry(kv *kindVersion, obj object) *entry {
	e := &entry{kind: kv, namespace: obj.GetNamespace(), name: obj.GetName()}
	e.open.Store(&opened{obj: obj})
	return e
}

func (e *entry) opened() *opened {
	if o := e.open.Load(); o != nil {
		return o
	}
	return e.cache.unpack(e)
}

// object may give another copy each time.
func (e *entry) object() object { return e.opened().obj }

func (e *entry) json() []byte {
	if e.kind.CRD != nil && e.open.Load() == nil {
		return e.cache.bytes(e)
	}
	return e.opened().asJSON()
}

// protobuf is for built-in kinds.
func (e *entry) protobuf() []byte {
	if e.open.Load() == nil {
		return e.cache.bytes(e)
	}
	return e.opened().asProtobuf()
}

func (e *entry) fields() Object {
	o := e.opened()
	return o.asMap.get(wholeMap, o.obj)
}

// fieldsLike is fields, made by mapLike if nobody has asked for them yet.
func (e *entry) fieldsLike(forMetadata, forContent Object) Object {
	o := e.opened()
	return o.asMap.get(func(obj object) Object { return mapLike(obj, forMetadata, forContent) }, o.obj)
}

// labels opens no entry that is packed.
func (e *entry) labels() map[string]string {
	if o := e.open.Load(); o != nil {
		return o.obj.GetLabels()
	}
	return e.decode(e.cache.bytes(e)).GetLabels()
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

// in returns the entry in version kv, or nil if it has not been converted to that yet.
func (e *entry) in(kv *kindVersion) *entry {
	if e == nil || e.kind == kv {
		return e
	}
	return e.views[kv]
}

func (e *entry) addView(view *entry) {
	if e.views == nil {
		e.views = map[*kindVersion]*entry{}
	}
	if e.views[view.kind] = view; e.cache != nil {
		e.cache.adopt(view)
	}
}

// at returns the same state, in all its versions, under another resourceVersion.
func (e *entry) at(revision int64) *entry {
	obj := shallowCopy(e.object())
	obj.SetResourceVersion(formatRevision(revision))
	stamped := newEntry(e.kind, obj)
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

const (
	// cacheSize is how many stored entries are open at a time.
	cacheSize = 8192
	// mostPackings is how often an entry may be packed. After that it stays open,
	// or each pass over a large store would decode all of it.
	mostPackings = 3
)

// objectCache holds the entries that were opened last, and packs older ones into the
// bytes that a real server stores, less what they have in common with others of their kind.
// Those take a fraction of the room, and the garbage collector has nothing to follow in them.
type objectCache struct {
	size int

	mutex        sync.Mutex
	entries      []*entry
	oldest       int
	dictionaries map[*kindVersion]*pack.Dictionary
}

// adopt takes an entry that has just been stored, with its views.
func (s *objectCache) adopt(e *entry) {
	for _, view := range e.views {
		s.adopt(view)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e.cache = s
	s.put(e)
}

func (s *objectCache) put(e *entry) {
	if e.timesCached++; e.timesCached > mostPackings || !shortcut.On() {
		return
	}
	if len(s.entries) < s.size {
		s.entries = append(s.entries, e)
		return
	}
	s.pack(s.entries[s.oldest])
	s.entries[s.oldest], s.oldest = e, (s.oldest+1)%s.size
}

func (s *objectCache) pack(e *entry) {
	switch o := e.open.Load(); {
	case e.packed != "":
	case e.kind.CRD == nil:
		e.packed = s.dictionary(e.kind).Pack(o.asProtobuf())
	case slices.ContainsFunc(o.obj.GetManagedFields(), respelledByJSON):
		return
	default:
		e.packed = s.dictionary(e.kind).Pack(o.asJSON())
	}
	e.open.Store(nil)
}

func (s *objectCache) dictionary(kv *kindVersion) *pack.Dictionary {
	if s.dictionaries[kv] == nil {
		s.dictionaries[kv] = &pack.Dictionary{}
	}
	return s.dictionaries[kv]
}

// bytes returns those of an entry that has been packed.
func (s *objectCache) bytes(e *entry) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.dictionary(e.kind).Unpack(e.packed)
}

// respelledByJSON says that a field set would come back in other bytes, and sets are compared by those.
func respelledByJSON(e metav1.ManagedFieldsEntry) bool {
	return bytes.ContainsAny(e.FieldsV1.GetRawBytes(), "<>&\u2028\u2029")
}

func (s *objectCache) unpack(e *entry) *opened {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if o := e.open.Load(); o != nil {
		return o
	}
	data := s.dictionary(e.kind).Unpack(e.packed)
	o := &opened{obj: e.decode(data)}
	if e.kind.CRD != nil {
		o.json.get(func(object) []byte { return data }, nil)
	}
	e.open.Store(o)
	s.put(e)
	return o
}

// decode reads the bytes that the entry was packed from.
func (e *entry) decode(data []byte) object {
	if e.kind.CRD != nil {
		obj, _, err := decodeCustom(data)
		utilruntime.Must(err)
		return obj
	}
	obj := e.kind.model.empty()
	utilruntime.Must(decodeProtobuf(data, obj))
	e.kind.model.setDefaults(obj) // as settle did
	return obj
}
