package apiserver

import (
	"bytes"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	// shelfSize is how many stored entries are open at a time.
	shelfSize = 8192
	// mostShelved is how often an entry may be packed. After that it stays open,
	// or each pass over a large store would decode all of it.
	mostShelved = 3
)

// shelf holds the entries that were opened last, and packs older ones into the
// bytes that a real server stores. Those take a fraction of the room, and the
// garbage collector has nothing to follow in them.
type shelf struct {
	size int

	mutex   sync.Mutex
	entries []*entry
	oldest  int
}

// adopt takes an entry that has just been stored, with its views.
func (s *shelf) adopt(e *entry) {
	for _, view := range e.views {
		s.adopt(view)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e.shelf = s
	s.put(e)
}

func (s *shelf) put(e *entry) {
	if e.shelved++; e.shelved > mostShelved {
		return
	}
	if len(s.entries) < s.size {
		s.entries = append(s.entries, e)
		return
	}
	s.entries[s.oldest].pack()
	s.entries[s.oldest], s.oldest = e, (s.oldest+1)%s.size
}

func (e *entry) pack() {
	switch o := e.open.Load(); {
	case e.packed != nil:
	case e.form.CRD == nil:
		e.packed = o.asProtobuf()
	case slices.ContainsFunc(o.obj.GetManagedFields(), respelledByJSON):
		return
	default:
		e.packed = o.asJSON()
	}
	e.open.Store(nil)
}

// respelledByJSON says that a field set would come back in other bytes, and sets are compared by those.
func respelledByJSON(e metav1.ManagedFieldsEntry) bool {
	return bytes.ContainsAny(e.FieldsV1.GetRawBytes(), "<>&\u2028\u2029")
}

func (s *shelf) unpack(e *entry) *opened {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if o := e.open.Load(); o != nil {
		return o
	}
	o := &opened{}
	if e.form.CRD != nil {
		obj, _, err := decodeCustom(e.packed)
		utilruntime.Must(err)
		o.obj = obj
		o.json.get(func(object) []byte { return e.packed }, nil)
	} else {
		o.obj = e.form.model.empty()
		utilruntime.Must(decodeProtobuf(e.packed, o.obj))
		e.form.model.setDefaults(o.obj) // as settle did
	}
	e.open.Store(o)
	s.put(e)
	return o
}
