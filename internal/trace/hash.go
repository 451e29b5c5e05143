package trace

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"math"
	"slices"
)

// Hashed reports whether events of this type count towards a trace's hash.
// The others describe a run, and recording them or not leaves it the same run.
func (t Type) Hashed() bool {
	return t != TypeRun && t != TypeLog && t != TypeSample && t != TypeCheck && t != TypeRead && t != TypeWatch
}

// Hash identifies a stream of events, with the content of each stored object.
type Hash struct {
	sum    hash.Hash
	buffer []byte
	keys   []string
}

// NewHash returns the hash of no events.
func NewHash() *Hash { return &Hash{sum: sha256.New()} }

// Add takes the next event.
func (h *Hash) Add(e *Event) {
	h.numbers(int64(e.At), e.Reconcile, int64(e.Delay))
	h.texts(string(e.Type), e.Actor, e.Controller, string(e.Cause), e.Message)
	for _, ref := range [...]Ref{e.Object, e.Trigger} {
		h.texts(ref.Group, ref.Kind, ref.Namespace, ref.Name)
		if ref.Cluster != "" {
			h.texts("cluster", ref.Cluster)
		}
	}
	if c := e.Change; c != nil {
		h.texts(c.Op, c.Subresource)
		h.value(c.New)
	}
	if c := e.Call; c != nil {
		h.texts(c.Service, c.Operation, c.Resource, c.Subresource, c.Path, c.Fault)
		h.numbers(int64(c.Status), int64(c.Began), int64(c.Ends))
	}
	if o := e.Outcome; o != nil {
		h.texts(o.Error)
		h.numbers(int64(o.RequeueAfter))
		h.value(o.Requeue)
		h.value(o.Terminal)
	}
	if len(h.buffer) >= 4096 {
		h.flush()
	}
}

func (h *Hash) flush() {
	h.sum.Write(h.buffer)
	h.buffer = h.buffer[:0]
}

// String gives the hash so far.
func (h *Hash) String() string {
	h.flush()
	return hex.EncodeToString(h.sum.Sum(nil)[:16])
}

func (h *Hash) numbers(numbers ...int64) {
	for _, n := range numbers {
		h.buffer = binary.AppendVarint(h.buffer, n)
	}
}

func (h *Hash) texts(texts ...string) {
	for _, text := range texts {
		h.buffer = append(binary.AppendUvarint(h.buffer, uint64(len(text))), text...)
	}
}

// value adds decoded JSON without encoding it, which would cost more than the rest of an event.
func (h *Hash) value(value any) {
	switch v := value.(type) {
	case string:
		h.buffer = append(h.buffer, 's')
		h.texts(v)
	case int64:
		h.numbers('i', v)
	case float64:
		h.numbers('f', int64(math.Float64bits(v)))
	case bool:
		if v {
			h.numbers('y')
		} else {
			h.numbers('n')
		}
	case []any:
		h.numbers('l', int64(len(v)))
		for _, item := range v {
			h.value(item)
		}
	case map[string]any:
		base := len(h.keys)
		for key := range v {
			if key != "managedFields" { // it follows from the rest
				h.keys = append(h.keys, key)
			}
		}
		keys := h.keys[base:]
		slices.Sort(keys)
		h.numbers('m', int64(len(keys)))
		for _, key := range keys {
			h.texts(key)
			h.value(v[key])
		}
		h.keys = h.keys[:base]
	default:
		h.numbers('0')
	}
}
